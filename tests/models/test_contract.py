"""The contract that every model in `MODELS` must meet. test_long_texts.py has the rest."""

import pickle
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import absa
from absa.data import catalog
from absa.data.formats import read_sentences
from absa.data.sentence import MAX_TEXT_LENGTH
from absa.models.base import TrainingContext
from absa.models.registry import MODELS, get_model_class
from absa.runner.spec import make_specs
from absa.runner.validation import compute_dev_metrics
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_directory_files
from tests.support import CASES

NON_DEFAULT_VARIANTS = [
    (name, variant)
    for name in MODELS
    for variant in list(get_model_class(name).get_presets())[1:]
    # `fast_settings` overrides all of this preset, so it would repeat the default variant.
    if (name, variant) != ("encoder", "mini")
]
VARIANT_OVERRIDES = {
    # The tiny encoder's vectors are random, so a network without features learns slowly.
    ("beeae", "bert-only"): {"training.epochs": 20, "network.input_dropout": 0},
    # The tiny encoder has only two layers.
    ("beeae", "tuned"): {"encoder.layers": "1-2"},
}


def fit_model(name, values, variant=None, seed=0):
    (spec,) = make_specs(name, "small", variant, seed, values)
    return spec.model_class.fit(spec.config, spec.training)


def get_offsets(extraction):
    return [[(span.start, span.end) for span in terms] for terms in extraction]


@pytest.fixture(scope="module", params=list(MODELS))
def model(request, fast_settings):
    return fit_model(request.param, fast_settings[request.param])


@pytest.fixture(scope="module")
def test_split():
    return catalog.load_dataset("small").test


@pytest.fixture(scope="module")
def texts(test_split):
    return [sentence.text for sentence in (*test_split, *read_sentences(CASES / "awkward.jsonl"))]


def test_model_reaches_minimum_f1(model, test_split):
    assert model.score(test_split).f1 > 40


def test_loaded_model_matches_saved_model_without_pickle_or_absa_home(
    model, texts, tmp_path, new_home, monkeypatch
):
    model.save(tmp_path / "model")
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    assert absa.load(tmp_path / "model").extract(texts) == model.extract(texts)
    assert not new_home.exists()


def test_load_rejects_each_truncated_file(model, tmp_path):
    model.save(tmp_path)
    for name in hash_directory_files(tmp_path):
        content = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(content[:-20])
        with pytest.raises(AbsaError, match=f"{name} is .*damaged"):
            absa.load(tmp_path)
        (tmp_path / name).write_bytes(content)


def test_terms_do_not_depend_on_batch(model, texts):
    unbatched = [terms for text in texts for terms in model.extract([text])]
    assert get_offsets(unbatched) == get_offsets(model.extract(texts))


def test_dev_score_with_cached_annotation_matches_public_score(model, test_split):
    metrics = compute_dev_metrics(model, TrainingContext([], dev=test_split))
    assert metrics.items() >= model.score(test_split).to_metrics("dev_").items()


def test_terms_contain_no_exclamation_mark_or_emoji(model):
    paths = [CASES / "exports" / name for name in ("glued-punctuation.txt", "emoji-in-term.txt")]
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    terms = [span.term for spans in model.extract(lines) for span in spans]
    assert [term for term in terms if "!" in term or "😍" in term] == []


@settings(max_examples=15)
@given(noise=st.lists(st.text(st.characters(), max_size=20), max_size=3))
def test_spans_are_ordered_and_index_the_original_text(model, noise):
    texts = [*noise, " The screen is great. ".join(noise)]
    for text, spans in zip(texts, model.extract(texts), strict=True):
        assert all(first.end <= second.start for first, second in pairwise(spans))
        for span in spans:
            assert text[span.start : span.end] == span.term == span.term.strip()
            assert 0 <= span.confidence <= 1


@pytest.mark.parametrize(
    ("invalid_input", "message"),
    [
        ("one text", "a list of texts"),
        (["a", None], "Text 2"),
        (["a" * (MAX_TEXT_LENGTH + 1)], "limit"),
    ],
    ids=["string", "none", "long"],
)
def test_extract_rejects_invalid_input(model, invalid_input, message):
    with pytest.raises(AbsaError, match=message):
        model.extract(invalid_input)


@pytest.mark.parametrize(("name", "variant"), NON_DEFAULT_VARIANTS)
def test_non_default_variant_trains_saves_and_loads(name, variant, fast_settings, texts, tmp_path):
    values = fast_settings[name] | VARIANT_OVERRIDES.get((name, variant), {})
    model = fit_model(name, values, variant)
    model.save(tmp_path)
    extraction = absa.load(tmp_path).extract(texts)
    assert extraction == model.extract(texts)
    assert any(extraction)


@pytest.mark.parametrize("name", MODELS)
def test_each_preset_is_valid_and_identifies_its_variant(name):
    model_class = get_model_class(name)
    for variant in model_class.get_presets():
        assert model_class.infer_variant(model_class.configure(variant)) == variant
