"""The cells of an experiment, each one row on one dataset, and the lookup of their runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from absa.data import catalog
from absa.data.dataset import Dataset
from absa.data.semeval import SEMEVAL
from absa.experiments.definition import Experiment, Row
from absa.models.base import TUNED, Extractor, ModelConfig
from absa.models.registry import get_model_class
from absa.runner.keys import DataKey, compute_run_key
from absa.tracking.queries import StoredRun
from absa.tracking.tags import ImportMode, Role, Tag


@dataclass(frozen=True)
class Cell:
    """The `row` of an `experiment` on the dataset that is named `dataset`."""

    experiment: Experiment
    row: Row
    dataset: str

    @property
    def model_class(self) -> type[Extractor[Any]]:
        """The class of the row's model. The row must have a model."""
        return get_model_class(self.row.model or "")

    @cached_property
    def config(self) -> ModelConfig:
        """The config of the row's model on this dataset. The row must have a model."""
        row = self.row
        config: ModelConfig = self.model_class.configure(row.variant, row.set, self.dataset)
        return config

    @property
    def is_deterministic(self) -> bool:
        """Whether the row has a model whose results don't depend on the seed."""
        return bool(self.row.model) and self.config.is_deterministic

    @property
    def is_tuned(self) -> bool:
        """Whether the row has a model in its `tuned` variant."""
        return bool(self.row.model) and self.model_class.resolve_variant(self.row.variant) == TUNED

    @property
    def seeds(self) -> range:
        """The seeds of the cell's runs. A deterministic model has one."""
        if self.is_deterministic:
            return range(1)
        return range(self.row.seeds or self.experiment.seeds)

    def get_published_score(self, metric: str) -> float | None:
        """Return the published value of `metric`, or None if there is none."""
        return self.row.published.get(metric, {}).get(self.dataset)

    def compute_run_keys(self, data_key: DataKey) -> list[str]:
        """Return the run key of each seed, for the data that `data_key` identifies."""
        config = self.config.resolve_for_data(data_key.domain, data_key.corpus_words)
        return [compute_run_key(self.model_class, config, data_key, seed) for seed in self.seeds]


class InstalledData:
    """A cache of the installed datasets and their data keys, which are slow to compute."""

    def __init__(self) -> None:
        self._datasets: dict[str, Dataset] = {}
        self._data_keys: dict[tuple[str, bool], DataKey] = {}

    @cached_property
    def dataset_names(self) -> set[str]:
        """The names of the installed datasets."""
        return set(catalog.list_dataset_names())

    def load_dataset(self, name: str) -> Dataset:
        """Return the dataset `name`, or raise `AbsaError` if it is not installed."""
        if name not in self._datasets:
            self._datasets[name] = catalog.load_dataset(name)
        return self._datasets[name]

    def get_data_key(self, cell: Cell) -> DataKey:
        """Return the data key that a new run of `cell` would have."""
        uses_corpus = bool(cell.row.model) and cell.config.uses_corpus
        if (cell.dataset, uses_corpus) not in self._data_keys:
            dataset = self.load_dataset(cell.dataset)
            corpus = catalog.load_screened_corpus(dataset) if uses_corpus else None
            self._data_keys[cell.dataset, uses_corpus] = DataKey.from_data(dataset, corpus)
        return self._data_keys[cell.dataset, uses_corpus]


class _ModelRunKey(NamedTuple):
    is_own: bool
    lowercase_dataset: str
    run_key: str


class _SystemKey(NamedTuple):
    is_own: bool
    dataset: str
    system: str
    dataset_fingerprint: str


class RunIndex:
    """An index of finished runs, which finds the newest run for each seed of a cell.

    All runs of a cell have the same data key, and are either all own (trained in this store, or
    imported with `--as-own`) or all imported. The lookup order is:

    1. Own runs. If the cell's dataset is installed, their data key must match the installed data.
    2. Imported runs.

    If several data keys qualify, the most recently used one that has runs for the cell wins.

    Args:
        runs: The finished runs, oldest first.
        installed_data: The installed datasets. If None, own runs may have any data key.
    """

    def __init__(
        self, runs: Iterable[StoredRun], installed_data: InstalledData | None = None
    ) -> None:
        self._installed_data = installed_data
        self._model_runs: dict[_ModelRunKey, StoredRun] = {}
        self._system_runs_by_seed: dict[_SystemKey, dict[int, StoredRun]] = defaultdict(dict)
        # For each (is_own, dataset), an ordered set of data keys, most recently used last.
        self._data_keys: dict[tuple[bool, str], dict[DataKey, None]] = {}
        for run in runs:
            if run.role not in (Role.RUN, Role.WINNER, Role.SYSTEM):
                continue
            self._add_run(run)
            if run.tags.get(Tag.IMPORTED) == ImportMode.AS_OWN:
                # If the installed data differs from the run's, it still counts as an imported run.
                tags = run.tags | {Tag.IMPORTED: ImportMode.AS_EXTERNAL}
                self._add_run(run.model_copy(update={"tags": tags}))

    @property
    def system_names(self) -> list[str]:
        """The sorted names of the external systems that have runs."""
        return sorted({key.system for key in self._system_runs_by_seed})

    def get_runs(self, cell: Cell) -> list[StoredRun]:
        """Return the runs of `cell` in seed order, omitting the seeds that have none."""
        for is_own in (True, False):
            for data_key in self._iter_candidate_data_keys(cell, is_own):
                if runs := self._get_matching_runs(cell, is_own, data_key):
                    return runs
        return []

    def get_dataset_names(self, experiment: Experiment) -> list[str]:
        """Return the datasets of `experiment`, followed by any others on which it has runs."""
        other_names = sorted({name for _, name in self._data_keys} - set(experiment.datasets))
        return [
            *experiment.datasets,
            *(name for name in other_names if self._has_runs_on_dataset(experiment, name)),
        ]

    def _add_run(self, run: StoredRun) -> None:
        data_keys = self._data_keys.setdefault((run.is_own, run.dataset), {})
        data_key = DataKey.from_tag(run.tags[Tag.DATA_KEY]) if Tag.DATA_KEY in run.tags else None
        if data_key:
            data_keys.pop(data_key, None)  # Reinsertion moves the key to the end.
            data_keys[data_key] = None
        if run.role != Role.SYSTEM:
            self._model_runs[_ModelRunKey(run.is_own, run.dataset.lower(), run.tags[Tag.KEY])] = run
        elif data_key:
            system_key = _SystemKey(run.is_own, run.dataset, run.tags[Tag.SYSTEM], data_key.dataset)
            self._system_runs_by_seed[system_key][run.seed] = run

    def _has_runs_on_dataset(self, experiment: Experiment, name: str) -> bool:
        cells = [Cell(experiment, row, name) for row in experiment.expanded_rows]
        if name in SEMEVAL:  # Other experiments' runs on SemEval match some cells by coincidence.
            return all(self.get_runs(cell) for cell in cells if cell.row.model)
        return any(self.get_runs(cell) for cell in cells)

    def _iter_candidate_data_keys(self, cell: Cell, is_own: bool) -> Iterator[DataKey]:
        data_keys = self._data_keys.get((is_own, cell.dataset))
        if data_keys is None or not cell.row.is_measurable:
            return
        if is_own and self._installed_data and cell.dataset in self._installed_data.dataset_names:
            yield self._installed_data.get_data_key(cell)
            return
        overlapping_fingerprints = self._find_overlapping_datasets(cell.dataset)
        for data_key in reversed(data_keys):
            # Earlier releases trained on overlapping splits without deduplicating them.
            is_leaky = not data_key.split and data_key.dataset in overlapping_fingerprints
            if cell.row.system or not is_leaky:
                yield data_key

    def _find_overlapping_datasets(self, name: str) -> set[str]:
        """Return the fingerprints of the datasets `name` whose splits are known to overlap."""
        keys = [key for is_own in (True, False) for key in self._data_keys.get((is_own, name), ())]
        if self._installed_data and name in self._installed_data.dataset_names:
            keys.append(DataKey.from_data(self._installed_data.load_dataset(name), None))
        return {key.dataset for key in keys if key.split}

    def _get_matching_runs(self, cell: Cell, is_own: bool, data_key: DataKey) -> list[StoredRun]:
        if cell.row.system:
            system_key = _SystemKey(is_own, cell.dataset, cell.row.system, data_key.dataset)
            runs_by_seed = self._system_runs_by_seed.get(system_key, {})
            return [runs_by_seed[seed] for seed in sorted(runs_by_seed)]
        keys = (
            _ModelRunKey(is_own, cell.dataset.lower(), run_key)
            for run_key in cell.compute_run_keys(data_key)
        )
        return [self._model_runs[key] for key in keys if key in self._model_runs]
