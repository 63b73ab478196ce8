"""`absa data`: install, list and convert datasets and corpora."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from absa.cli.options import (
    PATH,
    POSITIVE_INTEGER,
    add_read_options,
    check_output_is_not_input,
    force_option,
    json_option,
    make_read_options,
)
from absa.cli.output import echo_json, echo_table
from absa.utils.errors import AbsaError

if TYPE_CHECKING:
    from absa.data.dataset import Dataset

_SPLITS = ("train", "dev", "test")

_replace_option = click.option(
    "--replace", is_flag=True, help="Replace installed data that has the same name."
)
_skip_invalid_option = click.option(
    "--skip-invalid", is_flag=True, help="List invalid records and continue without them."
)


@click.group()
def data() -> None:
    """Add, list and convert datasets and corpora.

    A dataset holds labelled sentences. A corpus holds unlabelled reviews, from which models learn
    embeddings and word statistics. Both are stored in ABSA_HOME.
    """


@data.command("add")
@click.argument("name")
@click.argument("directory", type=PATH, required=False)
@click.option(
    "--train",
    "train_paths",
    type=PATH,
    multiple=True,
    help="A file of labelled training sentences. May be repeated.",
)
@click.option(
    "--dev",
    "dev_paths",
    type=PATH,
    multiple=True,
    help="A file of labelled validation sentences. May be repeated. Default: a fixed 15% of train.",
)
@click.option(
    "--test",
    "test_paths",
    type=PATH,
    multiple=True,
    help="A file of labelled test sentences. May be repeated. Default: a fixed 20% of train.",
)
@click.option(
    "--corpus",
    "corpus_paths",
    type=PATH,
    multiple=True,
    help="A file of unlabelled reviews, to add as the dataset's corpus. May be repeated.",
)
@click.option(
    "--domain", metavar="NAME", help="The name of the corpus to use. Default: the dataset's name."
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    metavar="INTEGER",
    default=0,
    show_default=True,
    help="The random seed for drawing the test split, if there is no --test.",
)
@add_read_options()
@_skip_invalid_option
@_replace_option
def add_dataset(
    name: str,
    directory: Path | None,
    train_paths: Sequence[Path],
    dev_paths: Sequence[Path],
    test_paths: Sequence[Path],
    corpus_paths: Sequence[Path],
    domain: str | None,
    seed: int,
    replace: bool,
    **read_values: Any,
) -> None:
    """Add a labelled dataset.

    `absa data add NAME --train FILE` adds your own dataset. The file format is detected.

    `absa data add semeval DIRECTORY` adds the official SemEval files in DIRECTORY. They are
    identified by checksum, so their file names don't matter.
    """
    from absa.data import catalog

    is_semeval = name.lower() == catalog.ALL_SEMEVAL
    has_dataset_options = any((train_paths, dev_paths, test_paths, corpus_paths, domain))
    if is_semeval and directory and not has_dataset_options:
        datasets, missing_files = catalog.add_semeval(directory)
        if missing_files:
            click.echo(f"Missing or altered files: {', '.join(missing_files)}.", err=True)
        _echo_datasets(datasets)
        return
    if is_semeval or directory or not train_paths:
        raise click.UsageError("Expected either `NAME --train FILE` or `semeval DIRECTORY`.")

    read_options = make_read_options(read_values)
    dataset = catalog.read_dataset(
        name, train_paths, dev_paths, test_paths, domain, read_options, seed
    )
    if not replace:
        catalog.check_name_available(dataset)
    if corpus_paths:
        catalog.add_dataset_corpus(dataset, corpus_paths, replace, read_options)
    catalog.add_dataset(dataset, replace)
    _echo_datasets([dataset])
    _echo_label_statistics(dataset)


@data.command("fetch")
@click.argument("name", type=click.Choice(["semeval"], case_sensitive=False))
@click.option(
    "--accept-licence",
    "--accept-license",
    is_flag=True,
    help="Accept the data's licence without a prompt.",
)
@click.option(
    "--mirror",
    "mirror_url",
    metavar="URL",
    help="The base URL of another mirror with the same directory layout.",
)
def fetch_dataset(name: str, accept_licence: bool, mirror_url: str | None) -> None:
    """Download and add the SemEval datasets.

    The files come from a public mirror, and are verified by checksum.
    """
    from absa.data import catalog, semeval

    mirror_url = mirror_url or semeval.MIRROR_URL
    click.echo(f"{semeval.LICENCE_NOTICE}\nThey come from a public mirror: {mirror_url}", err=True)
    if not accept_licence and sys.stdin.isatty():
        accept_licence = click.confirm("Accept the licence?", err=True)
    if not accept_licence:
        raise AbsaError("Nothing was downloaded. To accept the licence, pass --accept-licence.")
    _echo_datasets(catalog.fetch_semeval(mirror_url))


@data.command("add-corpus")
@click.argument("name")
@click.argument("paths", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--sample",
    "sample_size",
    type=POSITIVE_INTEGER,
    metavar="N",
    help="Keep a random sample of N reviews. Default: all reviews.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="The random seed of --sample.")
@click.option(
    "--keyword",
    "keyword_lists",
    metavar="PREFIX",
    multiple=True,
    help="Keep only the reviews with a word that starts with PREFIX. Several prefixes may be "
    "separated by commas. May be repeated.",
)
@add_read_options(labelled=False)
@_skip_invalid_option
@_replace_option
def add_corpus(
    name: str,
    paths: Sequence[Path],
    sample_size: int | None,
    seed: int,
    keyword_lists: Sequence[str],
    replace: bool,
    **read_values: Any,
) -> None:
    """Add a corpus of unlabelled reviews.

    NAME is the domain of the datasets that will use the corpus: `restaurant` or `laptop` for
    SemEval, or the name of your own dataset.
    """
    from absa.data import corpus

    keywords = [keyword.strip() for keyword in ",".join(keyword_lists).split(",")]
    corpus.add_corpus(
        name,
        paths,
        sample=sample_size,
        keywords=[keyword for keyword in keywords if keyword],
        seed=seed,
        replace=replace,
        read_options=make_read_options(read_values, labelled=False),
    )
    _echo_corpora([name])


@data.command("list")
@json_option
def list_data(as_json: bool) -> None:
    """List the installed datasets and corpora."""
    from absa.data import catalog
    from absa.data.corpus import CORPUS_STORE

    datasets = [catalog.load_dataset(name) for name in catalog.list_dataset_names()]
    if as_json:
        echo_json([catalog.summarize_dataset(dataset) for dataset in datasets])
        return
    _echo_datasets(datasets)
    click.echo()
    _echo_corpora([catalog.SAMPLE, *CORPUS_STORE.list_names()])


@data.command("convert")
@click.argument("input_path", metavar="IN", type=PATH)
@click.argument("output_path", metavar="OUT", type=PATH)
@add_read_options()
@_skip_invalid_option
@force_option
def convert_data(input_path: Path, output_path: Path, force: bool, **read_values: Any) -> None:
    """Convert a file to another format.

    The format of IN is detected. The suffix of OUT selects the output format: .jsonl, .json, .csv,
    .conll or .xml. Use - for standard input or output.
    """
    from absa.data.formats import convert_file
    from absa.utils.outputs import guard_output

    check_output_is_not_input(input_path, output_path)
    read_options = make_read_options(read_values)
    with guard_output(output_path, "data convert", force):
        sentence_count, span_count = convert_file(input_path, output_path, read_options)
    click.echo(f"{sentence_count} sentences, {span_count} spans.", err=True)


def _echo_label_statistics(dataset: Dataset) -> None:
    from absa.data.sentence import count_overlapping_spans, count_spans_inside_words

    sentences = [sentence for split in dataset.splits.values() for sentence in split]
    term_count = sum(len(sentence.aspects) for sentence in sentences)
    click.echo(
        f"\nFound {len(sentences)} sentences and {term_count} terms. "
        f"{sum(map(count_spans_inside_words, sentences))} terms start or end inside a word, and "
        f"{sum(map(count_overlapping_spans, sentences))} overlap another term.\n"
        f"{dataset.excluded_train_count} sentences are left out of training: those of train that "
        "are also in dev or test, and those of dev that are also in test.\n"
        f"Next: absa train mfe-crf --dataset {dataset.name}"
    )


def _echo_datasets(datasets: Sequence[Dataset]) -> None:
    from absa.data import catalog

    rows = []
    for summary in map(catalog.summarize_dataset, datasets):
        split_sizes = [
            "{sentences} / {spans}".format(**summary[split]) if split in summary else "-"
            for split in _SPLITS
        ]
        corpus_name = summary["corpus"] or f"none for {summary['domain']}"
        rows.append([summary["name"], *split_sizes, corpus_name])
    echo_table(["Dataset", *(f"{split} (sentences / spans)" for split in _SPLITS), "corpus"], rows)


def _echo_corpora(names: Sequence[str]) -> None:
    from absa.data import catalog

    corpora = map(catalog.find_domain_corpus, names)
    rows = [[corpus.name, corpus.reviews, corpus.words] for corpus in corpora if corpus]
    echo_table(["Corpus", "reviews", "words"], rows)
