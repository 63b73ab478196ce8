"""`absa neighbours`: inspect the embeddings that MFE-CRF learns from a corpus."""

import click

from absa.cli.options import POSITIVE_INTEGER, json_option, set_option
from absa.cli.output import echo_json, echo_table
from absa.utils.errors import AbsaError


@click.command()
@click.argument("word")
@click.option(
    "--dataset",
    "dataset_name",
    metavar="NAME",
    default="sample",
    show_default=True,
    help="The dataset on whose corpus the embeddings are trained.",
)
@click.option(
    "--count",
    "neighbour_count",
    type=POSITIVE_INTEGER,
    metavar="N",
    default=7,
    show_default=True,
    help="The number of neighbours to show per embedding.",
)
@set_option
@json_option
def neighbours(
    word: str, dataset_name: str, neighbour_count: int, settings: dict[str, str], as_json: bool
) -> None:
    """Show a word's nearest neighbours in MFE-CRF's embeddings.

    Embeddings that are not in the cache are trained first.
    """
    from absa.data.catalog import load_dataset, load_screened_corpus
    from absa.features.neighbours import find_neighbours
    from absa.models.mfe_crf.model import MfeCrfConfig

    config = MfeCrfConfig.parse(settings)
    dataset = load_dataset(dataset_name)
    corpus = load_screened_corpus(dataset)
    embeddings = config.resolve_for_data(dataset.domain, corpus.words).get_embeddings(corpus)
    results = find_neighbours(word, embeddings, neighbour_count)
    if not results:
        raise AbsaError(f'"{word}" has no vector: it is a stop word, or too rare in the corpus.')
    if as_json:
        echo_json([vars(result) | {"nearest": dict(result.nearest)} for result in results])
        return
    rows = [
        [result.embedding, result.item, ", ".join(item for item, _ in result.nearest)]
        for result in results
    ]
    echo_table(["Embedding", "item", f'nearest in the corpus "{corpus.name}"'], rows)
