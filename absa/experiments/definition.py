"""The schema of an experiment, the YAML file that defines a set of runs and their tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from absa.data import catalog
from absa.data.semeval import SEMEVAL
from absa.models.registry import get_model_class
from absa.utils.errors import AbsaError, make_unknown_name_error, prefix_errors
from absa.utils.settings import (
    Settings,
    find_definition,
    flatten,
    list_bundled_definitions,
    read_definition,
)

# The name that selects all bundled experiments.
ALL = "all"

_DIRECTORY = "experiments"


def _normalize_dataset_name(name: str) -> str:
    """Return `name` in the letter case of the installed dataset, which its runs record."""
    known_names = {known.lower(): known for known in (*SEMEVAL, *catalog.list_dataset_names())}
    return known_names.get(name.lower(), name)


def _expand_dataset_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Normalize `names`, replace `semeval` with its datasets, and remove duplicates."""
    expanded_names: list[str] = []
    for name in names:
        if name.lower() == catalog.ALL_SEMEVAL:
            expanded_names.extend(SEMEVAL)
        else:
            expanded_names.append(_normalize_dataset_name(name))
    return tuple(dict.fromkeys(expanded_names))


DatasetName = Annotated[str, AfterValidator(_normalize_dataset_name)]
DatasetNames = Annotated[tuple[str, ...], AfterValidator(_expand_dataset_names)]


class Row(Settings):
    """A table row: a configured model, an external system, or only published scores.

    Attributes:
        label: The row's name, which is unique within the experiment.
        model: The name of the model to train.
        variant: The model's variant.
        set: Config values that override the variant's.
        sweep: One config parameter and its values. Each value produces a row.
        system: The name under which `absa evaluate` or `absa score --log` logged the scores.
        seeds: The number of seeds. Default: the experiment's.
        against: The label of the row that this row is tested against in an ablation.
        published: Published scores, by metric and then by dataset.
        source: The citation for `published`. Default: the experiment's.
        note: A footnote for the row.
    """

    label: str
    model: str | None = None
    variant: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, tuple[int | float, ...]] = Field(default_factory=dict, max_length=1)
    system: str | None = None
    seeds: int | None = Field(default=None, ge=1, le=1000)
    against: str | None = None
    published: dict[str, dict[DatasetName, float]] = Field(default_factory=dict)
    source: str = ""
    note: str = ""

    @model_validator(mode="after")
    def _validate_model_fields(self) -> Self:
        if self.model and self.system:
            raise ValueError("A row has a `model` or a `system`, not both")
        if not self.model and (self.variant or self.set or self.sweep):
            raise ValueError("`variant`, `set` and `sweep` need a `model`")
        return self

    @property
    def is_measurable(self) -> bool:
        """Whether the row can have runs, as opposed to only published scores."""
        return bool(self.model or self.system)

    def expand_sweep(self) -> dict[float, Self]:
        """Return a row for each value of the swept parameter. Without a sweep, return none."""
        return {
            value: self.model_copy(
                update={
                    "label": f"{self.label}, {key} = {value}",
                    "set": flatten(self.set) | {key: value},
                    "sweep": {},
                }
            )
            for key, values in self.sweep.items()
            for value in values
        }


class View(Settings):
    """A table or chart of an experiment's rows.

    Attributes:
        kind: The type of table or chart, such as `scores` or `bars`.
        caption: The text that accompanies it.
        metrics: The names of the metrics to show.
        datasets: The datasets to show. Default: all.
    """

    kind: str
    caption: str = ""
    metrics: tuple[str, ...] = Field(default=("test_f1",), min_length=1)
    datasets: DatasetNames = ()


class Claim(Settings):
    """A statement to test: a row outperforms others, or two of its metrics are correlated.

    Attributes:
        claim: The statement, as the report shows it.
        row: The label of the row that the claim is about.
        beats: The labels of the rows that `row` is claimed to outperform.
        statistic: The quantity to compare. `f1` and `recall-less-precision` are bootstrapped over
            sentences and seeds. Any other value names a metric, which is t-tested over seeds.
        correlates: Two metrics that are claimed to have a positive rank correlation over seeds.
        datasets: The datasets to test on. Default: the experiment's.
    """

    claim: str
    row: str
    beats: tuple[str, ...] = ()
    statistic: str = "f1"
    correlates: tuple[str, str] | None = None
    datasets: DatasetNames = ()

    @model_validator(mode="after")
    def _validate_claim_type(self) -> Self:
        if bool(self.beats) == bool(self.correlates):
            raise ValueError("A claim has either `beats` or `correlates`")
        return self


class Experiment(Settings):
    """A grid of rows and datasets, with the views that show it and the claims that it tests.

    Attributes:
        name: The stem of the YAML file.
        title: The heading of the experiment's section in a report.
        description: The text under that heading.
        order: The sort key among experiments, in a report and in `absa reproduce all`.
        datasets: The datasets on which each row runs.
        seeds: The default number of seeds of a row.
        source: The default citation for published scores.
        published_settings: The paper's config values, for the `settings` view.
        rows: The rows, with their sweeps unexpanded.
        systems: `all` adds a row for each logged external system that `rows` doesn't name.
        views: The tables and charts.
        claims: The claims to test.
    """

    name: str
    title: str
    description: str = ""
    order: int = 100
    datasets: DatasetNames = Field(default=tuple(SEMEVAL), min_length=1)
    seeds: int = Field(default=3, ge=1, le=1000)
    source: str = ""
    published_settings: dict[str, Any] = Field(default_factory=dict)
    rows: tuple[Row, ...] = Field(min_length=1)
    systems: Literal["named", "all"] = "named"
    views: tuple[View, ...] = (View(kind="scores"),)
    claims: tuple[Claim, ...] = ()

    @property
    def expanded_rows(self) -> list[Row]:
        """The rows, with each sweep replaced by one row per value."""
        rows: list[Row] = []
        for row in self.rows:
            rows.extend(row.expand_sweep().values() or [row])
        return rows

    @property
    def sort_key(self) -> tuple[int, str]:
        """The key that orders experiments."""
        return self.order, self.name

    def get_row(self, label: str) -> Row:
        """Return the expanded row with `label`, or raise `AbsaError` if there is none."""
        rows = {row.label: row for row in self.expanded_rows}
        if label not in rows:
            raise make_unknown_name_error("row", label, rows)
        return rows[label]

    def with_seeds(self, seeds: int | None) -> Self:
        """Return a copy in which every row has `seeds` seeds, or `self` if `seeds` is None."""
        if seeds is None:
            return self
        rows = tuple(row.model_copy(update={"seeds": None}) for row in self.rows)
        return self.model_copy(update={"seeds": seeds, "rows": rows})

    def with_system_rows(self, system_names: Sequence[str]) -> Self:
        """Return a copy with a row for each of `system_names`, if `systems` is `all`."""
        if self.systems == "named":
            return self
        listed_systems = {row.system for row in self.rows}
        labels = {row.label for row in self.expanded_rows}
        system_rows = [
            Row(label=f"{name} (as logged)" if name in labels else name, system=name)
            for name in system_names
            if name not in listed_systems
        ]
        return self.model_copy(update={"rows": (*self.rows, *system_rows)})

    def check(self) -> None:
        """Validate the rows, and the references to them.

        Raises:
            AbsaError: A label is duplicated or unknown, a config is invalid, or published scores
                have no source.
        """
        labels = [row.label for row in self.expanded_rows]
        for row in self.expanded_rows:
            with prefix_errors(f'row "{row.label}"'):
                if labels.count(row.label) > 1:
                    raise AbsaError("another row has the same label. Labels must be unique.")
                if row.published and not (row.source or self.source):
                    raise AbsaError("published scores need a `source`.")
                if row.model:
                    get_model_class(row.model).configure(row.variant, row.set)
        for label in self._iter_referenced_labels():
            self.get_row(label)

    def _iter_referenced_labels(self) -> Iterator[str]:
        yield from (row.against for row in self.rows if row.against)
        for claim in self.claims:
            yield from (claim.row, *claim.beats)


def load_experiments(names: Sequence[str] = (ALL,)) -> list[Experiment]:
    """Load and validate experiments.

    Args:
        names: Each is the name of a bundled experiment, `all`, or the path of a YAML file.

    Returns:
        The experiments, sorted by `order` and then by name.

    Raises:
        AbsaError: An experiment is unknown or invalid, or its name is already in use.
    """
    paths: list[Path] = []
    for name in names:
        if name.lower() == ALL:
            paths += list_bundled_definitions(_DIRECTORY).values()
        else:
            paths.append(find_definition("experiment", _DIRECTORY, name))
    experiments: dict[str, Experiment] = {}
    for path in dict.fromkeys(paths):
        experiment = read_definition(path, Experiment, Row, View, Claim, name=path.stem)
        with prefix_errors(str(path)):
            experiment.check()
            if experiment.name.lower() == "report":
                raise AbsaError('the name "report" is reserved for the report. Rename the file.')
            if experiment.name in experiments:
                raise AbsaError(f'two experiments are named "{experiment.name}". Rename the file.')
        experiments[experiment.name] = experiment
    return sorted(experiments.values(), key=lambda experiment: experiment.sort_key)
