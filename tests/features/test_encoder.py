import logging
import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from absa.features.encoder import FrozenEncoder
from absa.features.encoder_source import EncoderSettings, EncoderSource
from absa.text import subwords
from absa.text.annotation import Depth, annotate
from absa.utils.errors import AbsaError


def tokenize(text):
    return annotate([text], Depth.WORDS)[0]


@pytest.mark.parametrize(("layers", "layer_indices"), [("last", [2]), ("1-2", [1, 2])])
def test_word_vector_is_the_mean_of_its_subwords(tiny_encoder, layers, layer_indices):
    encoder = FrozenEncoder(EncoderSettings(name=str(tiny_encoder), layers=layers))
    (actual,) = encoder.encode(tokenize("the xqz screen"))
    inputs = AutoTokenizer.from_pretrained(tiny_encoder)("the xqz screen", return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(tiny_encoder)(**inputs, output_hidden_states=True)
    vectors = np.mean([states.hidden_states[layer][0] for layer in layer_indices], axis=0)
    assert np.allclose(actual, [vectors[1], vectors[2:5].mean(0), vectors[5]], atol=1e-5)


@given(st.integers(1, 500), st.integers(6, 60))
def test_windows_cover_each_subword_once(length, size):
    windows = list(subwords.iter_windows(length, size))
    covered_indices = [
        index for window in windows for index in range(window.output_start, window.output_end)
    ]
    assert covered_indices == list(range(length))
    for window in windows:
        assert (
            window.start
            <= window.output_start
            < window.output_end
            <= window.end
            <= window.start + size
        )


def test_sentence_longer_than_the_window_is_not_truncated(tiny_encoder):
    encoder = FrozenEncoder(EncoderSettings(name=str(tiny_encoder), window=16))
    screen, food = (encoder.encode(tokenize("the " * 99 + end))[0] for end in ("screen", "food"))
    assert screen.shape == (100, 16)
    assert np.allclose(screen[:80], food[:80], atol=1e-5)
    assert not np.allclose(screen[-1], food[-1], atol=1e-2)


def test_out_of_range_layers_are_rejected(tiny_encoder):
    with pytest.raises(AbsaError, match="has layers 0-2"):
        FrozenEncoder(EncoderSettings(name=str(tiny_encoder), layers="5-9"))


def test_modified_local_encoder_is_rejected(tiny_encoder, tmp_path):
    directory = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    resolved_settings = FrozenEncoder(EncoderSettings(name=str(directory))).settings
    with (directory / "model.safetensors").open("ab") as file:
        file.write(b" ")
    with pytest.raises(AbsaError, match=f"expected revision {resolved_settings.revision}"):
        FrozenEncoder(resolved_settings)


def load_with_weights(tiny_encoder, tmp_path, weights, layers="last"):
    directory = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    save_file(weights, directory / "model.safetensors", {"format": "pt"})
    settings = EncoderSettings(name=str(directory), layers=layers)
    return EncoderSource.find(settings).load_lower_layers()


@pytest.fixture
def weights(tiny_encoder):
    return load_file(tiny_encoder / "model.safetensors")


def test_checkpoint_with_missing_keys_is_rejected(tiny_encoder, tmp_path, weights):
    renamed = {f"wrapper.{key}": value for key, value in weights.items()}
    with pytest.raises(AbsaError, match=r"\(37\): embeddings\.LayerNorm\.bias, "):
        load_with_weights(tiny_encoder, tmp_path, renamed)


def test_weight_with_wrong_shape_is_rejected(tiny_encoder, tmp_path, weights):
    weights["encoder.layer.1.output.dense.bias"] = torch.zeros(3)
    with pytest.raises(AbsaError, match=r"\(1\): encoder\.layer\.1\.output\.dense\.bias\."):
        load_with_weights(tiny_encoder, tmp_path, weights)


def test_missing_pooler_and_unused_weights_are_accepted(tiny_encoder, tmp_path, weights):
    checkpoint = {f"bert.{key}": value for key, value in weights.items() if "pooler" not in key}
    checkpoint["classifier.weight"] = torch.zeros(3, 16)
    loaded = load_with_weights(tiny_encoder, tmp_path, checkpoint, layers="1").state_dict()
    key = "encoder.layer.0.output.dense.weight"
    assert torch.equal(loaded[key], weights[key])


def test_loading_is_silent_and_restores_transformers_logging(
    tiny_encoder, caplog, capsys, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    caplog.set_level(logging.INFO, logger="transformers")
    source = EncoderSource.find(EncoderSettings(name=str(tiny_encoder), layers="1"))
    capsys.readouterr()
    source.load_lower_layers()
    assert (caplog.text, capsys.readouterr().err) == ("", "")
    assert transformers.logging.get_verbosity() == logging.INFO
    assert not transformers.logging.tqdm([]).disable


def test_offline_error_names_the_directory_to_copy(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(AbsaError, match="copy the directory models--absent--encoder into"):
        FrozenEncoder(EncoderSettings(name="absent/encoder"))
