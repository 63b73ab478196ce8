"""spaCy's English pipelines, which are fetched on first use because pip cannot install them."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from absa.utils.conda_packages import CondaPackage, get_download_directory
from absa.utils.download import DownloadError
from absa.utils.errors import AbsaError


@dataclass(frozen=True)
class Pipeline:
    """One release of a spaCy pipeline.

    Attributes:
        name: The pipeline's package name, such as "en_core_web_sm".
        version: The pipeline's version.
        size: The size of its conda-forge package, in bytes.
        sha256: The checksum of that package.
    """

    name: str
    version: str
    size: int
    sha256: str

    @property
    def revision(self) -> str:
        """The name and the version, as in "en_core_web_sm-3.8.0"."""
        return f"{self.name}-{self.version}"

    def fetch_directory(self) -> Path:
        """Return the pipeline's directory: in its installed package, or else downloaded once.

        Raises:
            AbsaError: The pipeline is not installed, and the download failed.
        """
        module_spec = find_spec(self.name)
        if module_spec and module_spec.origin:
            installed_directory = Path(module_spec.origin).with_name(self.revision)
            if installed_directory.is_dir():
                return installed_directory
        directory = get_download_directory() / self.revision
        filename = f"spacy-model-{self.revision}-pyhd8ed1ab_0.conda"
        try:
            CondaPackage("noarch", filename, self.size, self.sha256).fetch_directory(
                f"site-packages/{self.name}/{self.revision}", directory, self.name
            )
        except DownloadError as cause:
            raise AbsaError(
                f"spaCy's pipeline {self.revision} could not be downloaded ({cause}).\n"
                "Without a network, install its package from spaCy's model releases, or copy "
                f"the package's directory {self.revision} (it contains config.cfg) to {directory}"
            ) from None
        return directory


# The tokenizer, tagger, parser, lemmatizer and entity recognizer of `annotate`.
ANNOTATOR = Pipeline(
    "en_core_web_sm",
    "3.8.0",
    12_733_133,
    "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
)
# The vocabulary shares 20,000 vectors, so most words have the vector of a similar word.
SHARED_VECTORS = Pipeline(
    "en_core_web_md",
    "3.8.0",
    30_413_130,
    "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
)
# One vector per word, with the words in order of frequency.
FULL_VECTORS = Pipeline(
    "en_core_web_lg",
    "3.8.0",
    310_436_575,
    "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
)
