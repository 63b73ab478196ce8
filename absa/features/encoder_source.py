"""Locates, downloads and loads the files of a pretrained transformer encoder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

from pydantic import Field

from absa.files import read_json
from absa.utils import progress
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_path
from absa.utils.log_levels import override_log_level
from absa.utils.settings import Settings

BERT = "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

_PINNED_REVISIONS = {
    BERT: "86b5e0934494bd15c9632b12f734a8a67f723594",
    ROBERTA: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
# Architectures whose lower layers give the same output when the upper layers are removed.
_TRUNCATABLE_MODEL_TYPES = ("bert", "distilbert", "roberta", "xlm-roberta")
# No pattern matches pickled weights.
_DOWNLOAD_PATTERNS = [
    "config.json",
    "model*.safetensors*",
    "tokenizer*",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]
_MAX_KEY_LIST_LENGTH = 400


class EncoderSettings(Settings):
    """The choice of a pretrained encoder, and how it is applied to a sentence."""

    name: str = BERT
    """A Hugging Face model ID, or a directory with an encoder in safetensors format."""
    revision: str | None = None
    """The model's commit. If unset: pinned for built-in variants, else the latest at first use."""
    layers: str = Field(
        default="last", pattern=r"^(last|\d{1,2}(-\d{1,2})?)$", coerce_numbers_to_str=True
    )
    """The hidden layer to use: `last`, an index, or a range such as `5-9`, which is averaged."""
    window: int = Field(default=200, ge=8)
    """Maximum subwords per forward pass. A longer sentence is split into overlapping windows."""

    @property
    def content_length(self) -> int:
        """The number of subwords in a window, without [CLS] and [SEP]."""
        return self.window - 2

    @property
    def is_local(self) -> bool:
        """Whether `name` is a path rather than a Hugging Face model ID."""
        return Path(self.name).is_dir() or self.name.startswith(("/", ".", "~"))

    def get_input_files(self) -> dict[str, Path]:
        """Return the directory of a local encoder by its config key, or an empty dict."""
        return {"encoder.name": Path(self.name).expanduser()} if self.is_local else {}

    def get_layer_indices(self, layer_count: int) -> range:
        """Return the hidden states that `layers` selects in an encoder of `layer_count` layers.

        Index 0 is the output of the embedding layer.

        Raises:
            AbsaError: The range is empty or exceeds `layer_count`.
        """
        first, _, last = self.layers.replace("last", str(layer_count)).partition("-")
        indices = range(int(first), int(last or first) + 1)
        if not indices or indices[-1] > layer_count:
            raise AbsaError(
                f"encoder.layers = {self.layers}: {self.name} has layers 0-{layer_count}. "
                "Choose one of them, or an ascending range."
            )
        return indices


@dataclass(frozen=True)
class EncoderSource:
    """An encoder whose files are on disk.

    Attributes:
        directory: The directory with the config, the weights and the tokenizer.
        settings: The settings, with the name and revision that identify exactly these files.
        width: The hidden size.
        layers: The indices of the hidden states to average.
    """

    directory: Path
    settings: EncoderSettings
    width: int
    layers: range

    @classmethod
    def find(cls, settings: EncoderSettings) -> Self:
        """Locate the encoder that `settings` names, downloading it if necessary.

        Raises:
            AbsaError: The files are unavailable, incomplete or of another revision, the
                architecture is unsupported, or `window` or `layers` exceeds the encoder's size.
        """
        if settings.is_local:
            directory = Path(settings.name).expanduser().absolute()
            revision = _verify_local_encoder(directory, settings.revision)
            resolved_values = {"name": str(directory), "revision": revision}
        else:
            directory = _fetch_snapshot(
                settings.name, settings.revision or _PINNED_REVISIONS.get(settings.name)
            )
            resolved_values = {"revision": directory.name}
        model_config = read_json(directory / "config.json")
        width = model_config.get("hidden_size") or model_config.get("dim")
        layer_count = model_config.get("num_hidden_layers") or model_config.get("n_layers")
        if not (width and layer_count and "max_position_embeddings" in model_config):
            raise AbsaError(
                f"encoder.name = {settings.name}: config.json lacks the hidden size, the layer "
                "count or max_position_embeddings. Choose an encoder like BERT or RoBERTa."
            )
        max_length = model_config["max_position_embeddings"]
        if model_config.get("pad_token_id") == 1:
            max_length -= 2  # The position IDs of RoBERTa-like models start at pad_token_id + 1.
        if settings.window > max_length:
            raise AbsaError(
                f"encoder.window = {settings.window}: {settings.name} accepts at most "
                f"{max_length} subwords. Lower encoder.window."
            )
        resolved_settings = settings.with_values(resolved_values)
        return cls(directory, resolved_settings, width, settings.get_layer_indices(layer_count))

    def load_lower_layers(self) -> Any:
        """Load the `transformers` model, without the layers above the highest of `layers`.

        Raises:
            AbsaError: The checkpoint lacks weights that the model needs, or their shapes differ.
        """
        import torch
        from transformers import AutoConfig, AutoModel

        # transformers would warn about the unused layers and pre-training heads.
        with _suppress_transformers_output():
            model_config = AutoConfig.from_pretrained(self.directory, trust_remote_code=False)
            if model_config.model_type in _TRUNCATABLE_MODEL_TYPES:
                model_config.num_hidden_layers = max(self.layers[-1], 1)
            model, loading_info = AutoModel.from_pretrained(
                self.directory,
                config=model_config,
                use_safetensors=True,
                dtype=torch.float32,
                trust_remote_code=False,
                ignore_mismatched_sizes=True,  # Reported below, with the missing keys.
                output_loading_info=True,
            )
        # transformers initialises these weights randomly. The pooler's output is never used.
        unloaded_keys = {
            *loading_info["missing_keys"],
            *(key for key, *_ in loading_info["mismatched_keys"]),
        }
        if invalid_keys := sorted(key for key in unloaded_keys if not key.startswith("pooler.")):
            raise AbsaError(
                f"{self.directory}: the checkpoint does not match config.json. Weights that are "
                f"missing or have another shape ({len(invalid_keys)}): "
                f"{shorten(', '.join(invalid_keys), _MAX_KEY_LIST_LENGTH, placeholder=' ...')}. "
                "Save the encoder itself with `save_pretrained`, not a module that wraps it."
            )
        return model


@contextmanager
def _suppress_transformers_output() -> Iterator[None]:
    """Hide the warnings and progress bars of transformers, then restore the caller's settings."""
    from transformers.utils.logging import set_tqdm_hook

    def make_disabled_bar(factory: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return factory(*args, **(kwargs | {"disable": True}))

    # Unlike `disable_progress_bar`, a hook leaves huggingface_hub's settings unchanged.
    previous_hook = set_tqdm_hook(make_disabled_bar)
    try:
        with override_log_level(logging.getLogger("transformers"), logging.ERROR):
            yield
    finally:
        set_tqdm_hook(previous_hook)


def _verify_local_encoder(directory: Path, expected_revision: str | None) -> str:
    """Return the revision of the encoder in `directory`, which is the hash of its files."""
    if not _has_required_files(directory):
        raise AbsaError(
            f"{directory} needs config.json, model.safetensors and a tokenizer. "
            "Save the encoder and its tokenizer there with `save_pretrained`."
        )
    revision = hash_path(directory)
    if expected_revision not in (None, revision):
        raise AbsaError(
            f"The encoder in {directory} has changed: expected revision {expected_revision}, but "
            f"found {revision}. Restore the original files, or train the model again."
        )
    return revision


def _fetch_snapshot(name: str, revision: str | None) -> Path:
    """Return the model's directory in the Hugging Face cache, downloading it if necessary."""
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    try:
        config_path = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config_path, str) and _has_required_files(Path(config_path).parent):
            return Path(config_path).parent
        with progress.track_stage("download encoder"):
            # Subdirectories hold the same model in other formats.
            directory = snapshot_download(
                name, revision=revision, allow_patterns=_DOWNLOAD_PATTERNS, ignore_patterns="*/*"
            )
    except Exception as error:  # huggingface_hub does not wrap the errors of its HTTP library.
        raise AbsaError(
            f'The encoder "{name}" could not be downloaded ({type(error).__name__}). Check the '
            f"name. Without a network, run `hf download {name}` elsewhere and copy the directory "
            f"models--{name.replace('/', '--')} into {constants.HF_HUB_CACHE}, or set encoder.name "
            "to a directory with its config.json, model.safetensors and tokenizer files."
        ) from None
    if not _has_required_files(Path(directory)):
        raise AbsaError(
            f'The encoder "{name}" lacks safetensors weights or a tokenizer. '
            "Set encoder.name to an encoder that has both."
        )
    return Path(directory)


def _has_required_files(directory: Path) -> bool:
    has_config = (directory / "config.json").exists()
    has_weights = any(directory.glob("*.safetensors"))
    has_tokenizer = any(directory.glob("tokenizer.json")) or any(directory.glob("vocab.*"))
    return has_config and has_weights and has_tokenizer
