"""Exporting a subword network to ONNX, with int8 quantisation.

ONNX Runtime's dynamic quantiser uses one activation scale for a whole batch, so a sentence's terms
would depend on the other sentences. Here each subword has its own scale.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, override

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx.helper import make_node
from torch import Tensor, nn

from absa.nn.onnx_runtime import INPUT_NAME, OnnxModel
from absa.nn.subword_network import SubwordNetwork
from absa.utils import progress
from absa.utils.errors import AbsaError, format_error
from absa.utils.log_levels import override_log_level

# The domain of ONNX Runtime's non-standard operators.
_CONTRIB_DOMAIN = "com.microsoft"
_MAX_INT8 = 127
# With a wider range, a processor without VNNI overflows when it adds two products.
_MAX_WEIGHT = 63
_MIN_SCALE = 1e-12
# The names of the constants that quantisation adds to the graph.
_LAST_AXIS_NAME = "last axis"
_MIN_SCALE_NAME = "least"
_STEP_NAME = "step"
_ZERO_POINT_NAME = "zero"


def export_int8(network: SubwordNetwork) -> OnnxModel:
    """Return `network` as an ONNX model with int8 weights. The network is moved to the CPU.

    Raises:
        AbsaError: If torch can't export the network's encoder.
    """
    with progress.track_stage("export"):
        try:
            float_model = _export_float32(network)
        except torch.onnx.OnnxExporterError as error:
            cause = format_error(error.__cause__ or error)
            raise AbsaError(
                f"The encoder can't be exported to ONNX. Set another encoder.name. Cause: {cause}"
            ) from None
        return OnnxModel(_quantise_model(float_model).SerializeToString())


class _EmissionModule(nn.Module):
    """Exposes `compute_emissions` as `forward`, which is the method that torch exports."""

    def __init__(self, network: SubwordNetwork) -> None:
        super().__init__()
        self.network = network

    @override
    def forward(self, ids: Tensor) -> Tensor:
        return self.network.compute_emissions(ids)


def _export_float32(network: SubwordNetwork) -> onnx.ModelProto:
    """Return a graph from subword ids of shape (sentences, subwords) to their emissions."""
    with _suppress_exporter_warnings():
        program = torch.onnx.export(
            _EmissionModule(network).cpu().eval(),
            (torch.zeros(2, 3, dtype=torch.long),),
            input_names=[INPUT_NAME],
            dynamic_shapes=({0: "sentences", 1: "subwords"},),
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    for element in (model.graph, *model.graph.node):
        del element.metadata_props[:]  # They contain stack traces with local paths.
    return model


@contextmanager
def _suppress_exporter_warnings() -> Iterator[None]:
    with (
        override_log_level(logging.getLogger("torch.onnx"), logging.ERROR),
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        yield


def _quantise_model(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return `model` with its embedding lookups and weight multiplications in int8."""
    quantiser = _Quantiser(
        {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    )
    nodes = [new_node for node in model.graph.node for new_node in quantiser.rewrite_node(node)]
    used_names = {name for node in nodes for name in node.input}
    initializers = [
        onnx.numpy_helper.from_array(array, name)
        for name, array in quantiser.constants.items()
        if name in used_names
    ]
    graph = onnx.helper.make_graph(
        nodes, "student", model.graph.input, model.graph.output, initializers
    )
    opsets = [*model.opset_import, onnx.helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)


class _QuantisedMatrix(NamedTuple):
    """The names of the two constants that replace a float32 matrix."""

    values: str
    scales: str


class _Quantiser:
    """Rewrites graph nodes, and adds the constants that they need. Tensors are passed by name."""

    def __init__(self, constants: dict[str, NDArray[Any]]) -> None:
        self.constants = constants | {
            _LAST_AXIS_NAME: np.array([-1]),
            _MIN_SCALE_NAME: np.array(_MIN_SCALE, np.float32),
            _STEP_NAME: np.array(1 / _MAX_INT8, np.float32),
            _ZERO_POINT_NAME: np.array(128, np.uint8),
        }
        self._quantised_activations: set[str] = set()

    def rewrite_node(self, node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
        """Yield the int8 equivalent of `node`, or `node` itself if it reads no weight matrix."""
        if node.op_type == "MatMul":
            activations, weights = node.input
            if self._is_float_matrix(weights):
                yield from self._rewrite_matmul(activations, weights, *node.output)
                return
        elif node.op_type == "Gather":
            table, indices = node.input
            if self._is_float_matrix(table):
                yield from self._rewrite_gather(table, indices, *node.output)
                return
        yield node

    def _is_float_matrix(self, name: str) -> bool:
        array = self.constants.get(name)
        return array is not None and array.ndim == 2 and array.dtype == np.float32

    def _rewrite_matmul(
        self, activations: str, weights: str, output: str
    ) -> Iterator[onnx.NodeProto]:
        if activations not in self._quantised_activations:  # Attention reads one input thrice.
            self._quantised_activations.add(activations)
            yield from self._quantise_activations(activations)
        matrix = self._quantise_matrix(weights, axis=0, max_value=_MAX_WEIGHT)
        inputs = [f"{activations} int8", matrix.values, _STEP_NAME, matrix.scales, _ZERO_POINT_NAME]
        yield make_node(
            "MatMulIntegerToFloat", inputs, [f"{output} scaled"], domain=_CONTRIB_DOMAIN
        )
        yield make_node("Mul", [f"{output} scaled", f"{activations} scale"], [output])

    def _rewrite_gather(self, table: str, indices: str, output: str) -> Iterator[onnx.NodeProto]:
        matrix = self._quantise_matrix(table, axis=1, max_value=_MAX_INT8)
        yield make_node("Gather", [matrix.values, indices], [f"{output} int8"])
        yield make_node("Gather", [matrix.scales, indices], [f"{output} scales"])
        yield make_node("Cast", [f"{output} int8"], [f"{output} scaled"], to=onnx.TensorProto.FLOAT)
        yield make_node("Mul", [f"{output} scaled", f"{output} scales"], [output])

    @staticmethod
    def _quantise_activations(name: str) -> Iterator[onnx.NodeProto]:
        """Yield nodes that divide each subword's vector by its largest magnitude, and round it."""
        yield make_node("Abs", [name], [f"{name} abs"])
        yield make_node("ReduceMax", [f"{name} abs", _LAST_AXIS_NAME], [f"{name} max"])
        yield make_node("Max", [f"{name} max", _MIN_SCALE_NAME], [f"{name} scale"])
        yield make_node("Div", [name, f"{name} scale"], [f"{name} scaled"])
        yield make_node(
            "QuantizeLinear", [f"{name} scaled", _STEP_NAME, _ZERO_POINT_NAME], [f"{name} int8"]
        )

    def _quantise_matrix(self, name: str, axis: int, max_value: int) -> _QuantisedMatrix:
        """Round a matrix to ±`max_value`, with a scale per column (`axis` 0) or per row (1)."""
        matrix = self.constants[name]
        scales = np.abs(matrix).max(axis, keepdims=True).clip(min=_MIN_SCALE) / max_value
        quantised = _QuantisedMatrix(f"{name} int8", f"{name} scales")
        self.constants[quantised.values] = (matrix / scales).round().astype(np.int8)
        # MatMulIntegerToFloat takes the column scales as a vector.
        self.constants[quantised.scales] = scales.ravel() if axis == 0 else scales
        return quantised
