"""Looks up and installs datasets by name: the bundled sample, SemEval and the user's datasets."""

import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absa.data import semeval
from absa.data.corpus import Corpus, add_corpus
from absa.data.dataset import Dataset
from absa.data.formats import ReadOptions, read_gold, write_sentences
from absa.data.formats.jsonl import read_native
from absa.data.local_store import LocalStore, NameConflictError
from absa.data.sentence import Sentence
from absa.data.splits import split_holdout
from absa.utils.errors import AbsaError, make_unknown_name_error

SAMPLE = "sample"
# The name that stands for all SemEval datasets.
ALL_SEMEVAL = "semeval"
# The name of the fallback corpus, which consists of a dataset's train and dev texts.
TRAINING_TEXT = "training text"
TEST_FRACTION = 0.2

_DATASET_STORE = LocalStore("dataset", "datasets")
_SAMPLE_DIRECTORY = Path(__file__).with_name("sample")
_LOWERCASE_SEMEVAL_NAMES = {name.lower() for name in semeval.SEMEVAL}


class SemEvalInstallation(NamedTuple):
    """The datasets that `add_semeval` installed, and the official files that it didn't find."""

    datasets: list[Dataset]
    missing_filenames: list[str]


def list_dataset_names() -> list[str]:
    """Return the names of the installed datasets, starting with the bundled sample."""
    return [SAMPLE, *_DATASET_STORE.list_names()]


def is_installed(name: str) -> bool:
    """Return whether the dataset `name` is installed. Names are case-insensitive."""
    return name.lower() in map(str.lower, list_dataset_names())


def load_datasets(name: str) -> list[Dataset]:
    """Load the dataset `name` with `load_dataset`, or all SemEval datasets for `ALL_SEMEVAL`."""
    dataset_names = semeval.SEMEVAL if name.lower() == ALL_SEMEVAL else [name]
    return [load_dataset(dataset_name) for dataset_name in dataset_names]


def load_dataset(name: str) -> Dataset:
    """Load the installed dataset `name`.

    Raises:
        AbsaError: No dataset is installed under `name`, or its files are damaged.
    """
    if name.lower() == SAMPLE:
        return _read_stored_dataset(SAMPLE, SAMPLE, _SAMPLE_DIRECTORY)
    if name.lower() == ALL_SEMEVAL:
        raise AbsaError(
            f'Expected one dataset, but "{name}" names several. '
            f"Choose from: {', '.join(semeval.SEMEVAL)}."
        )
    description = _DATASET_STORE.read_description(name) if is_installed(name) else None
    if description:
        directory = _DATASET_STORE.get_directory(name)
        return _read_stored_dataset(description["name"], description["domain"], directory)
    if name.lower() in _LOWERCASE_SEMEVAL_NAMES:
        raise AbsaError(f"The dataset {name.upper()} is not installed. {semeval.INSTALL_HINT}")
    error = make_unknown_name_error(
        "dataset", name, [*list_dataset_names(), *semeval.SEMEVAL, ALL_SEMEVAL]
    )
    raise AbsaError(f"{error} Add your own with `absa data add NAME --train FILE`.")


def find_domain_corpus(domain: str) -> Corpus | None:
    """Return the corpus of `domain`, or None if none is installed."""
    if domain == SAMPLE:
        reviews = (_SAMPLE_DIRECTORY / "corpus.txt").read_text(encoding="utf-8").splitlines()
        return Corpus.from_texts(SAMPLE, reviews)
    return Corpus.load_installed(domain)


def load_screened_corpus(dataset: Dataset) -> Corpus:
    """Return the unlabelled text for `dataset`, without the reviews that contain a test sentence.

    The text is the corpus of the dataset's domain or, if there is none, the train and dev texts.
    """
    dataset = dataset.deduplicated
    texts = [sentence.text for sentence in (*dataset.train, *dataset.dev)]
    corpus = find_domain_corpus(dataset.domain) or Corpus.from_texts(TRAINING_TEXT, texts)
    return corpus.exclude_sentences([sentence.text for sentence in dataset.test])


def summarize_dataset(dataset: Dataset) -> dict[str, Any]:
    """Return the name, domain, corpus name and split counts of `dataset`."""
    corpus = find_domain_corpus(dataset.domain)
    return {
        "name": dataset.name,
        "domain": dataset.domain,
        "corpus": corpus.name if corpus else None,
        **dataset.get_split_counts(),
    }


def read_dataset(
    name: str,
    train_paths: Sequence[Path],
    dev_paths: Sequence[Path] = (),
    test_paths: Sequence[Path] = (),
    domain: str | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
) -> Dataset:
    """Read a user's dataset from labelled files, without installing it.

    Args:
        name: The dataset's name.
        train_paths: The files of the train split. Each split's files are concatenated in order.
        dev_paths: The files of the dev split.
        test_paths: The files of the test split. By default, `TEST_FRACTION` of train is held out.
        domain: The name of the dataset's corpus. Defaults to `name`.
        read_options: How to read the files.
        seed: The seed of the test holdout.

    Raises:
        AbsaError: `name` or `domain` is not allowed, or a file is invalid or has no aspect terms.
    """
    if name.lower() in (SAMPLE, ALL_SEMEVAL, *_LOWERCASE_SEMEVAL_NAMES):
        raise AbsaError(f'"{name}" is the name of a built-in dataset. Choose another name.')
    domain = domain or name
    _DATASET_STORE.validate_name(name)
    _DATASET_STORE.validate_name(domain)
    train = _read_split(train_paths, read_options)
    dev = _read_split(dev_paths, read_options)
    test = _read_split(test_paths, read_options)
    if not test_paths:
        # The dev holdout is drawn from the remaining sentences with seed 0, so offset this seed.
        train, test = split_holdout(train, TEST_FRACTION, seed + 1)
    return Dataset(name, domain.lower(), train, dev, test)


def check_name_available(dataset: Dataset) -> None:
    """Raise NameConflictError if a different dataset is installed under the name of `dataset`."""
    _DATASET_STORE.contains_identical(dataset.name, _make_description(dataset))


def add_dataset(dataset: Dataset, replace: bool = False) -> None:
    """Install `dataset` under its name.

    Raises:
        NameConflictError: A different dataset has that name, and `replace` is false.
    """

    def write_splits(directory: Path) -> dict[str, object]:
        for split_name, sentences in dataset.splits.items():
            if sentences:
                write_sentences(sentences, directory / f"{split_name}.jsonl")
        return _make_description(dataset)

    _DATASET_STORE.store(dataset.name, write_splits, replace)


def add_dataset_corpus(
    dataset: Dataset, paths: Sequence[Path], replace: bool, read_options: ReadOptions
) -> None:
    """Install the corpus of the domain of `dataset`.

    Args:
        dataset: The dataset that is being added.
        paths: The files of unlabelled reviews.
        replace: Replace a different corpus of the domain, unless another dataset uses it.
        read_options: The dataset's options. Only `encoding` and `skip_invalid` apply to the corpus.

    Raises:
        AbsaError: The files are invalid, or the domain has a corpus that may not be replaced.
    """
    dependent_names = _list_other_datasets_in_domain(dataset)
    corpus_options = ReadOptions(
        labelled=False, encoding=read_options.encoding, skip_invalid=read_options.skip_invalid
    )
    try:
        add_corpus(
            dataset.domain,
            paths,
            replace=replace and not dependent_names,
            read_options=corpus_options,
        )
    except NameConflictError:
        if not dependent_names:
            raise
        raise AbsaError(
            f'The corpus "{dataset.domain}" is also used by {", ".join(dependent_names)}. Omit '
            "--corpus to share it, or replace it for all with `absa data add-corpus --replace`."
        ) from None
    except AbsaError as error:
        raise AbsaError(
            f"{error}\nTo choose the column or sheet of a corpus, add the corpus with "
            f"`absa data add-corpus {dataset.domain}`."
        ) from None


def add_semeval(directory: Path) -> SemEvalInstallation:
    """Install each SemEval dataset whose train and test files are in `directory` or below it.

    Raises:
        AbsaError: `directory` contains no such pair of files.
    """
    paths_by_checksum = semeval.index_files_by_checksum(directory)
    datasets, missing_filenames = [], []
    for name, official in semeval.SEMEVAL.items():
        missing_files = [file for file in official.files if file.sha256 not in paths_by_checksum]
        if missing_files:
            missing_filenames += [file.name for file in missing_files]
            continue
        train = _read_labelled_file(paths_by_checksum[official.train.sha256])
        test = _read_labelled_file(paths_by_checksum[official.test.sha256])
        dataset = Dataset(name, official.domain, train, [], test)
        add_dataset(dataset)
        datasets.append(dataset)
    if not datasets:
        raise AbsaError(
            f"{directory} contains no pair of train and test files with the official checksums. "
            f"Missing or altered: {', '.join(missing_filenames)}."
        )
    return SemEvalInstallation(datasets, missing_filenames)


def fetch_semeval(mirror_url: str = semeval.MIRROR_URL) -> list[Dataset]:
    """Download all SemEval datasets from `mirror_url`, install them and return them.

    Raises:
        AbsaError: A file is unavailable or has the wrong checksum. Nothing is installed then.
    """
    with tempfile.TemporaryDirectory() as directory:
        semeval.download_official_files(mirror_url, Path(directory))
        return add_semeval(Path(directory)).datasets


def _make_description(dataset: Dataset) -> dict[str, object]:
    return {"domain": dataset.domain, "fingerprint": dataset.fingerprint}


def _list_other_datasets_in_domain(dataset: Dataset) -> list[str]:
    return [
        name
        for name in list_dataset_names()
        if name.lower() != dataset.name.lower() and load_dataset(name).domain == dataset.domain
    ]


def _read_stored_dataset(name: str, domain: str, directory: Path) -> Dataset:
    paths = (directory / f"{split_name}.jsonl" for split_name in ("train", "dev", "test"))
    train, dev, test = (list(read_native(path)) if path.exists() else [] for path in paths)
    return Dataset(name, domain, train, dev, test)


def _read_split(paths: Sequence[Path], read_options: ReadOptions | None) -> list[Sentence]:
    """Concatenate the files. If two share a record id, each id gets its file's number as prefix.

    Review ids are unchanged: a review may span two files, and must still stay in one split.
    """
    for index, path in enumerate(paths):
        if path.resolve() in map(Path.resolve, paths[:index]):
            raise AbsaError(f"{path} is given twice for one split. Give it once.")
    files = [_read_labelled_file(path, read_options) for path in paths]
    id_sets = [{str(sentence.id) for sentence in sentences} for sentences in files]
    has_collision = len(set().union(*id_sets)) < sum(map(len, id_sets))
    if not has_collision:
        return [sentence for sentences in files for sentence in sentences]
    return [
        dataclasses.replace(sentence, id=f"{file_number}:{sentence.id}")
        for file_number, sentences in enumerate(files, start=1)
        for sentence in sentences
    ]


def _read_labelled_file(path: Path, read_options: ReadOptions | None = None) -> Sequence[Sentence]:
    sentences = read_gold(path, read_options)
    if not any(sentence.aspects for sentence in sentences):
        raise AbsaError(f"{path} holds no aspect terms, so a model can't learn or be scored on it.")
    return sentences
