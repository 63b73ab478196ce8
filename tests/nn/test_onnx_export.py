"""The ONNX exporter's errors and side effects. tests/models/test_student.py checks its output."""

import logging

import pytest

from absa.nn.onnx_export import export_int8
from absa.nn.subword_network import SubwordNetwork
from absa.utils.errors import AbsaError


class UnsupportedNetwork(SubwordNetwork):
    def compute_emissions(self, ids):
        raise NotImplementedError("unsupported operator")


def test_failed_export_reports_cause_and_restores_log_level(caplog):
    caplog.set_level(logging.INFO, "torch.onnx")
    with pytest.raises(AbsaError, match=r"can't be exported to ONNX.*unsupported operator"):
        export_int8(UnsupportedNetwork(window_size=8, learns_transitions=False))
    assert logging.getLogger("torch.onnx").level == logging.INFO
