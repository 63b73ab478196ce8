"""Trainable components that models share: CRFs, networks, the trainer, and ONNX export."""

import os

# ONNX Runtime sends telemetry unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
