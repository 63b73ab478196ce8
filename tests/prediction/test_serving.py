import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
import requests
from mlflow.exceptions import MlflowException

import absa
from absa.data import catalog
from absa.data.sentence import MAX_TEXT_LENGTH
from absa.tracking.pyfunc import ServedExtractor
from tests.support import CASES, find_free_port, is_listening, run_in_background, wait_until

TEXTS = ["The screen is great.", "Lovely wine list!"]
RECORDS = [{"id": index, "text": text} for index, text in enumerate(TEXTS)]
ROWS = [[index, text] for index, text in enumerate(TEXTS)]
COLUMNS = {"id": [0, 1], "text": TEXTS}
# Pairs of a request body (a JSON object or a CSV string) and the texts that the model must receive.
VALID_REQUESTS = [
    ({"inputs": TEXTS}, TEXTS),
    ({"inputs": TEXTS[0]}, TEXTS[:1]),
    ({"inputs": RECORDS}, TEXTS),
    ({"inputs": COLUMNS}, TEXTS),
    ({"instances": TEXTS}, TEXTS),
    ({"instances": RECORDS}, TEXTS),
    ({"dataframe_records": RECORDS}, TEXTS),
    ({"dataframe_records": [{"review": text} for text in TEXTS]}, TEXTS),
    ({"dataframe_split": {"columns": ["id", "text"], "data": ROWS}}, TEXTS),
    ({"inputs": []}, []),
    ({"dataframe_records": []}, []),
    (pd.DataFrame(COLUMNS).to_csv(), TEXTS),
    (f"\ufefftext,id\r\n{TEXTS[0]},1\r\n", TEXTS[:1]),
    (f"Guest review\nNA\n\n{TEXTS[0]}\n", ["NA", "", TEXTS[0]]),
    ("text\n007\n1e5\n", ["007", "1e5"]),
    ("text\n", []),
]
INVALID_REQUESTS = [
    ({"dataframe_records": [{"id": "a1", "review": "Hot soup"}]}, "columns are ['id', 'review']"),
    ({"inputs": ["Hot soup", None]}, "Text 2: a text must be a string, and this is null"),
    ({"instances": [{"id": 1, "text": "Hot soup"}, {"id": 2}]}, "Text 2: a text must be a string"),
    ({"dataframe_records": [{"text": None}, {"text": "Hot soup"}]}, "Text 1: a text must be a"),
    ({"inputs": ["Hot soup", 5]}, "Text 2: a text must be a string, and this is the number 5"),
    ({"inputs": ["", "a" * (MAX_TEXT_LENGTH + 1)]}, "Text 2: the text has 1,000,001 characters"),
    ({"inputs": {"id": [1], "text": TEXTS}}, "Expected a list of texts or a table"),
    ("id,review\n1,Hot soup\n", "columns are ['id', 'review']"),
    ("text,text\nHot soup,Cold tea\n", "columns are ['text', 'text']"),
    ("\n".join(TEXTS), "CSV line 1: expected a column name"),
    ("text\nHot soup, cold tea\n", "Expected 1 fields in line 2, saw 2"),
]


def extract_spans(model, texts):
    return [[span.to_dict() for span in spans] for spans in model.extract(texts)]


def post_request(port, body):
    url = f"http://127.0.0.1:{port}/invocations"
    if isinstance(body, str):
        return requests.post(url, body.encode(), headers={"Content-Type": "text/csv"}, timeout=60)
    return requests.post(url, json=body, timeout=60)


@pytest.mark.usefixtures("without_torch", "store")
def test_registered_model_is_served_without_checkout_or_home(command, tmp_path, subtests):
    options = ["--dataset", "small", "--variant", "crf1", "--set", "iterations=40", "--json"]
    result = json.loads(command("train", "mfe-crf", "--register", "shop", *options).stdout)
    assert result["registered_uri"] == "models:/shop/1"
    model = absa.load("shop")
    terms = [[span.term for span in spans] for spans in model.extract(TEXTS)]
    assert terms == [["screen"], ["wine list"]]
    test_texts = [sentence.text for sentence in catalog.load_dataset("small").test]
    valid_requests = [
        *VALID_REQUESTS,
        ({"inputs": test_texts}, test_texts),
        (json.loads((CASES / "exports" / "served-columns.json").read_text()), TEXTS[1:]),
    ]
    port, missing_home = find_free_port(), tmp_path / "no home"
    serve_command = ["mlflow", "models", "serve", "-m", "models:/shop/1", "--env-manager", "local"]
    search_path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": search_path, "ABSA_HOME": missing_home}
    with run_in_background([*serve_command, "-p", port], environment) as server:
        wait_until(lambda: is_listening(port) or server.poll() is not None)
        assert server.poll() is None, "The model server exited before it listened."
        for body, texts in valid_requests:
            with subtests.test(f"{body!r:.80}"):
                expected = [{"aspects": spans} for spans in extract_spans(model, texts)]
                assert post_request(port, body).json() == {"predictions": expected}
        for body, message in INVALID_REQUESTS:
            with subtests.test(f"{body!r:.80}"):
                response = post_request(port, body)
                assert response.status_code == 400
                assert message in response.json()["message"]
    assert not missing_home.exists()


@pytest.fixture(scope="module")
def model(teacher):
    return absa.load(teacher)


@pytest.mark.parametrize(
    "model_input",
    [
        *(TEXTS, tuple(TEXTS), np.array(TEXTS), np.array(TEXTS)[:, None], pd.Series(TEXTS)),
        *(RECORDS, COLUMNS, pd.DataFrame(COLUMNS), pd.DataFrame({"review": TEXTS})),
        [{"id": np.array(1), "text": np.array(text)} for text in TEXTS],
    ],
)
def test_pyfunc_reads_texts_from_any_container(model, model_input):
    predictions = ServedExtractor(model).predict(model_input)["aspects"].tolist()
    assert predictions == extract_spans(model, TEXTS)
    assert any(predictions)


def test_pyfunc_keeps_data_frame_index(model):
    assert list(ServedExtractor(model).predict(pd.DataFrame(COLUMNS, [7, 3])).index) == [7, 3]


def test_pyfunc_error_gives_position_of_missing_text(model):
    with pytest.raises(MlflowException, match=r"Text 2: .* null"):
        ServedExtractor(model).predict(pd.DataFrame({"text": ["Hot soup", None]}))
