import pytest
import yaml

from absa.runner.config_file import make_specs_from_config
from absa.runner.spec import make_specs
from absa.utils.errors import AbsaError


@pytest.fixture
def config_path(tmp_path):
    (spec,) = make_specs("mfe-crf", "small", "crf1", 3, {"iterations": 2})
    path = tmp_path / "config.yaml"
    path.write_text(yaml.safe_dump(spec.to_config_file()))
    return path


def test_variant_override_replaces_preset_of_config_file(config_path):
    (spec,) = make_specs_from_config("mfe-crf", config_path, {"variant": "crf2"})
    (expected,) = make_specs("mfe-crf", "small", "crf2", 3, {"iterations": 2})
    assert (spec.variant, spec.key) == ("crf2", expected.key)


def test_config_file_of_other_model_is_rejected(config_path):
    with pytest.raises(AbsaError, match="is for mfe-crf, not for svm"):
        make_specs_from_config("svm", config_path, {})
