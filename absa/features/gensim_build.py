"""gensim for Python 3.14, for which PyPI has no wheel and the source archive doesn't compile."""

import sys
import sysconfig
from importlib import import_module, metadata
from importlib.util import find_spec

from absa.utils.conda_packages import CondaPackage, get_download_directory
from absa.utils.download import DownloadError
from absa.utils.errors import AbsaError

GENSIM_VERSION = "4.4.0"

# By extension module ABI, which identifies the Python version, the processor and the C library.
# Each entry is the package and its site-packages directory.
_BUILDS = {
    "cpython-314-x86_64-linux-gnu": (
        CondaPackage(
            "linux-64",
            f"gensim-{GENSIM_VERSION}-py314ha0b5721_4.conda",
            21_587_915,
            "e084c8a2e506f980a37bf6b53934c7c23dbc542c243db762256a29b2a1e64412",
        ),
        "lib/python3.14/site-packages",
    ),
}
_CONDA_ADVICE = (
    "install absa-lab in a conda environment that has gensim "
    f"(`conda install -c conda-forge gensim={GENSIM_VERSION}`)"
)


def ensure_gensim() -> None:
    """Make `import gensim` work in this process. An installed gensim takes precedence.

    Otherwise conda-forge's build is appended to `sys.path`, after a download on first use.

    Raises:
        AbsaError: No build is pinned for this platform, or it cannot be downloaded or imported.
    """
    spec = find_spec("gensim")
    if spec and spec.origin:  # Any directory named gensim is a namespace package, with no origin.
        return
    abi = sysconfig.get_config_var("SOABI")
    if abi not in _BUILDS:
        raise AbsaError(
            "Training corpus embeddings requires gensim, which is not installed. It is downloaded "
            f"automatically for {', '.join(_BUILDS)}, but this Python is {abi}.\n"
            f"To fix this, {_CONDA_ADVICE}."
        )
    package, site_packages = _BUILDS[abi]
    directory = get_download_directory() / f"gensim-{GENSIM_VERSION}-{abi}"
    try:
        package.fetch_directory(site_packages, directory, "gensim")
    except DownloadError as cause:
        raise AbsaError(
            f"gensim {GENSIM_VERSION}, which trains corpus embeddings, could not be downloaded "
            f"({cause}).\nWithout a network, copy the directory {directory.name} from a machine "
            f"that has downloaded it to {directory}, or {_CONDA_ADVICE}."
        ) from None
    sys.path.append(str(directory))
    try:
        import_module("gensim")
    except ImportError as error:  # The Linux build needs libstdc++ from GCC 11 or later.
        sys.path.remove(str(directory))
        raise AbsaError(
            f"The gensim build in {directory} cannot be imported on this system ({error}).\n"
            f"To fix this, {_CONDA_ADVICE}."
        ) from None


def get_gensim_version() -> str | None:
    """Return the version that `ensure_gensim` provides, or None. It downloads nothing."""
    try:
        return metadata.version("gensim")
    except metadata.PackageNotFoundError:
        return GENSIM_VERSION if sysconfig.get_config_var("SOABI") in _BUILDS else None
