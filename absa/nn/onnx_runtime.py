"""Running an exported network with ONNX Runtime."""

from pathlib import Path
from typing import Self

import onnxruntime

from absa.text.subwords import FloatArray, TokenIds
from absa.utils.processes import get_core_count

INPUT_NAME = "ids"
_MODEL_FILE = "network.onnx"


class OnnxModel:
    """An exported subword network that runs on the CPU.

    Attributes:
        content: The serialised ONNX model.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = get_core_count()
        # Spinning threads would take cores from the Python code that runs between batches.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])

    def score_subwords(self, ids: TokenIds) -> FloatArray:
        """Return emissions of shape (sentences, subwords, tags) for a batch of subword `ids`."""
        emissions: FloatArray
        (emissions,) = self._session.run(None, {INPUT_NAME: ids})
        return emissions

    def get_model_metrics(self) -> dict[str, float]:
        """Return the size of the model file, as the metric `network_megabytes`."""
        return {"network_megabytes": round(len(self.content) / 1e6, 2)}

    def save(self, directory: Path) -> None:
        """Write the model file to `directory`."""
        (directory / _MODEL_FILE).write_bytes(self.content)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the model that `save` wrote to `directory`."""
        return cls((directory / _MODEL_FILE).read_bytes())
