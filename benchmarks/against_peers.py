"""Compare absa-lab with other implementations, and rewrite the tables in docs/performance.md.

make peers
make peers COMPARISONS="selection prediction"

SemEval and both corpora must be installed. Run the measurements on an idle machine.
"""

import click

from absa.utils.console import ConsoleCallback
from absa.utils.progress import use_callbacks
from comparisons.beeae import BeeAeComparison
from comparisons.common import Comparison
from comparisons.mfe_crf import MfeCrfComparison
from comparisons.prediction import PredictionComparison
from comparisons.selection import SelectionComparison
from performance_tables import publish_table

# By the name of the table's marker in docs/performance.md.
COMPARISONS: dict[str, type[Comparison]] = {
    "selection": SelectionComparison,
    "beeae": BeeAeComparison,
    "mfe-crf": MfeCrfComparison,
    "prediction": PredictionComparison,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(COMPARISONS)))
@click.option("--prepare", is_flag=True, help="Only train and cache the inputs. Measure nothing.")
def main(names: tuple[str, ...], prepare: bool) -> None:
    """Run the comparisons in `names`, or all if it is empty."""
    for name in names or COMPARISONS:
        with use_callbacks(ConsoleCallback()):
            comparison = COMPARISONS[name]()
        if not prepare:
            publish_table(name, comparison.run())


if __name__ == "__main__":
    main()
