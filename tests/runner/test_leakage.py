import json
from dataclasses import replace

import pytest

import absa
from absa.data import catalog, provenance
from absa.data.dataset import Dataset
from absa.data.provenance import DataSource, find_semeval_source, hash_sentences, parse_sources
from absa.data.sentence import Sentence
from absa.runner.evaluation import evaluate
from absa.runner.keys import compute_run_key
from absa.runner.leakage import check_model, check_sources
from absa.runner.run_metadata import collect_warnings, make_data_tags, write_config
from absa.runner.spec import make_specs
from absa.runner.teachers import resolve_teacher
from absa.tracking.store import RunTarget, Store
from absa.utils.errors import AbsaError
from absa.utils.settings import read_yaml


@pytest.fixture
def small_dataset(new_home):
    sample = catalog.load_dataset("sample")
    dataset = Dataset("small", "no-corpus", sample.train[:60], [], sample.test[:20])
    catalog.add_dataset(dataset)
    return dataset


def add_dataset(dataset, **changes):
    dataset = replace(dataset, **changes)
    catalog.add_dataset(dataset, replace=True)
    return dataset


def test_overlapping_sentences_are_excluded_from_training_and_change_the_key(small_dataset):
    short_sentence = Sentence("short", "Great keys!")  # Corpus screening ignores short sentences.
    test = [*small_dataset.test, short_sentence]
    add_dataset(small_dataset, train=[*small_dataset.train, *test], test=test)
    (spec,) = make_specs("mfe-crf", "small", None, 0, {})
    expected = sorted(sentence.text for sentence in small_dataset.train)
    assert (
        sorted(sentence.text for sentence in spec.training.make_refit_context().train) == expected
    )
    assert sorted(spec.corpus) == expected
    assert collect_warnings(spec)["excluded"].startswith("21 of the 81 train and dev sentences")
    assert spec.key != compute_run_key(
        spec.model_class, spec.config, replace(spec.data_key, split=None), 0
    )


def test_encoder_trained_on_overlapping_splits_is_not_used_as_teacher(small_dataset, store):
    add_dataset(small_dataset, train=[*small_dataset.train, *small_dataset.test])
    (spec,) = make_specs("encoder-int8", "small", None, 0, {})
    for data_key in (replace(spec.data_key, split=None), spec.data_key):
        tags = {"absa.role": "run", "absa.model": "encoder", "absa.model_uri": "models:/m/1"}
        with Store().start_run(
            RunTarget(), "encoder", tags | make_data_tags(data_key)
        ) as run_logger:
            store.log_dict(run_logger.run_id, {"refit": False, "train_fraction": 1}, "config.yaml")
        expected = run_logger.run_id if data_key.split else None
        assert resolve_teacher(spec, Store()).config.teacher == expected


def test_official_splits_are_not_deduplicated(small_dataset, monkeypatch):
    dataset = replace(small_dataset, train=[*small_dataset.train, *small_dataset.test[:2]])
    assert dataset.excluded_train_count == 2
    official = DataSource(name="R-15", fingerprint=dataset.fingerprint, sentence_hashes="")
    monkeypatch.setattr(provenance, "_load_semeval_sources", lambda: [official])
    assert replace(dataset).excluded_train_count == 0
    assert replace(dataset).split_fingerprint is None


def test_model_mask_and_config_are_rejected_after_their_source_is_replaced(
    small_dataset, store, fast_settings, tmp_path
):
    result = absa.train("crf", "small", **fast_settings["crf"] | {"iterations": 2})
    model = absa.load(result.run_id)
    (spec,) = make_specs("crf", "small", None, 0, {"selector": "abc", "mask": result.run_id})
    write_config(spec, tmp_path / "config.yaml")
    config = read_yaml(tmp_path / "config.yaml")
    assert config["tuned_on"] == ["small"]
    values = {key: config[key] for key in ("tuned_on", "tuned_on_provenance")}
    assert small_dataset.train[0].text not in json.dumps([config, model.origin])

    sample = catalog.load_dataset("sample")
    for name in ("small", "other"):
        target = add_dataset(
            small_dataset, name=name, train=sample.train[60:120], test=small_dataset.train[:30]
        )
        for leaking_values in (values, {"selector": "abc", "mask": result.run_id}):
            with pytest.raises(AbsaError, match=f"holds 30 of the 30 test sentences of {name}"):
                make_specs("crf", name, None, 0, leaking_values)
        with pytest.raises(AbsaError, match=f"holds 30 of the 30 test sentences of {name}"):
            next(evaluate(model, [target], "model", result.model_uri))
    assert len(store.search_runs(["0"])) == 1

    unseen = add_dataset(small_dataset, train=sample.train[60:120], test=sample.test[20:40])
    assert next(evaluate(model, [unseen], "model", result.model_uri)).notes == {}
    assert make_specs("crf", "small", None, 0, values)[0].leak_notes == {}


def test_overlap_within_the_limit_is_reported(small_dataset):
    target = replace(
        small_dataset, name="other", test=[*small_dataset.test, small_dataset.train[0]]
    )
    assert "1 of the 21" in check_sources([small_dataset.source], target, "It")["shared_sentences"]


def test_sources_without_hashes_are_checked_against_installed_datasets(small_dataset):
    origin = {"dataset": "small", "data": small_dataset.fingerprint, "sources": ["small"]}
    assert check_model(origin, small_dataset, "It") == {}
    for name, expected in (("absent", "not installed"), ("small", "by name only")):
        (spec,) = make_specs("mfe-crf", "sample", "crf1", 0, {"tuned_on": name})
        assert expected in collect_warnings(spec)["unchecked"]

    leaking = add_dataset(small_dataset, train=[*small_dataset.train, *small_dataset.test])
    assert "has changed" in check_model(origin, replace(leaking, name="other"), "It")["unchecked"]
    with pytest.raises(AbsaError, match="holds 20 of the 20"):
        check_model(origin | {"data": leaking.fingerprint}, leaking, "It")


def test_semeval_is_checked_without_being_installed(small_dataset, monkeypatch):
    assert make_specs("mfe-crf", "small", "tuned", 0, {})[0].leak_notes == {}
    assert find_semeval_source("r-16", None).fingerprint.startswith("1c992c23da264b4a")
    hashes = hash_sentences(small_dataset.test)
    official = DataSource(name="R-14", fingerprint="official", sentence_hashes=hashes)
    monkeypatch.setattr(provenance, "_load_semeval_sources", lambda: [official])
    with pytest.raises(AbsaError, match="R-14, whose training data holds 20 of the 20"):
        make_specs("mfe-crf", "small", "tuned", 0, {})


def test_sentence_hash_is_stable():
    # The first four bytes of the SHA-256 of "great keys".
    assert hash_sentences([Sentence(1, "Great  keys!")]) == "dH4mGA=="


@pytest.mark.parametrize("records", ["text", [{}], [{"name": "a", "sentence_hashes": "A?"}]])
def test_malformed_provenance_is_rejected(records):
    with pytest.raises(AbsaError, match=r"provenance\S* is malformed"):
        parse_sources([], records)
