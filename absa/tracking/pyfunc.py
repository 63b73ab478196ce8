"""Wraps any extractor as an MLflow pyfunc model, which is loaded from code, without pickle."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import Array, ColSpec, Object, Property, Schema

from absa.models.base import Extractor
from absa.models.registry import load_model
from absa.text.annotation import Depth
from absa.tracking.environment import PACKAGE_DIRECTORY, get_package_version
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.model_input import get_text_column, install_request_parsers
from absa.utils.errors import AbsaError

_BASE_REQUIREMENTS = (
    *("mlflow", "charset-normalizer", "defusedxml", "filelock", "loky", "numpy", "platformdirs"),
    *("psutil", "pydantic", "pyyaml", "regex", "snowballstemmer"),
)
_SPACY_REQUIREMENTS = ("pooch", "py-rattler", "requests", "spacy")
_SPAN_SCHEMA = Object(
    [
        Property("term", "string"),
        Property("start", "long"),
        Property("end", "long"),
        Property("confidence", "double"),
    ]
)
# No input schema: MLflow drops every column that one does not name, and passes only the first
# column to a model whose schema has no names. `get_text_column` selects the column instead.
_SIGNATURE = ModelSignature(outputs=Schema([ColSpec(Array(_SPAN_SCHEMA), "aspects")]))


class ServedExtractor:
    """Adapts an extractor to MLflow's pyfunc interface."""

    def __init__(self, extractor: Extractor[Any]) -> None:
        self._extractor = extractor

    def predict(self, model_input: object, params: object = None) -> pd.DataFrame:
        """Extract the aspect terms of each input record.

        Args:
            model_input: Any input that `get_text_column` accepts.
            params: Unused.

        Returns:
            One row per record, with the input's index. The column `aspects` holds the spans.

        Raises:
            MlflowException: The input is invalid. The scoring server responds with status 400.
        """
        try:
            texts = get_text_column(model_input)
            extraction = self._extractor.extract(texts)
        except AbsaError as error:
            # The server replaces the message of any other exception type with a generic one.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        aspects = [[span.to_dict() for span in spans] for spans in extraction]
        return pd.DataFrame({"aspects": aspects}, index=texts.index)


def _load_pyfunc(path: str) -> ServedExtractor:
    """Load the model in `path`. Stored models name this module, and MLflow calls this by name."""
    install_request_parsers()
    return ServedExtractor(load_model(Path(path)))


def log_model(extractor: Extractor[Any], run_id: str, model_id: str) -> str:
    """Log `extractor` as a pyfunc model, with the source of absa-lab and pinned requirements.

    Args:
        extractor: The trained model.
        run_id: The run that trained it.
        model_id: The id of an empty logged model, which receives the files.

    Returns:
        The model's `models:/` URI.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        model_directory = Path(temporary_directory, "model")
        extractor.save(model_directory)
        with override_mlflow_defaults(), warnings.catch_warnings():
            # With an input example, MLflow would reload the model only to infer the signature.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            model_info = Model.log(
                artifact_path=None,
                name="model",
                flavor=mlflow.pyfunc,
                run_id=run_id,
                model_id=model_id,
                loader_module=__name__,
                data_path=str(model_directory),
                code_paths=[str(PACKAGE_DIRECTORY)],
                pip_requirements=_list_requirements(extractor),
                signature=_SIGNATURE,
            )
    return str(model_info.model_uri)


def _list_requirements(extractor: Extractor[Any]) -> list[str]:
    packages = [*_BASE_REQUIREMENTS, *extractor.requirements]
    if extractor.depth is not Depth.PLAIN:
        packages += _SPACY_REQUIREMENTS
    return [_pin_requirement(package) for package in dict.fromkeys(packages)]


def _pin_requirement(package: str) -> str:
    version = get_package_version(package)
    if not version:
        return package
    # The index has no local versions, such as torch's "+cpu".
    return f"{package}=={version.partition('+')[0]}"
