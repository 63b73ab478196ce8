"""The output directory of `absa tables`, whose manifest lists the report's experiments and files.

The page, the verdicts and `report.tex` span all experiments, so every update rebuilds them all.
"""

import html
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfile
from typing import Any

from absa.experiments.definition import Experiment, load_experiments
from absa.files import read_versioned_json, write_versioned_json
from absa.tracking.location import get_store_directory
from absa.tracking.ui import replace_ui_address
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError, prefix_errors
from absa.utils.html import is_generated_page
from absa.utils.locks import lock_name
from absa.utils.settings import list_bundled_definitions

REPORT_PAGE = "report.html"

_MANIFEST_FILE = ".report.json"
_FORMAT_VERSION = 1
_SECTION_HEADING = re.compile(r'<h2 id="([^"]+)">')


@dataclass(frozen=True)
class ExperimentSource:
    """An experiment of a report, with the user's YAML file and `--seeds`, if they were given."""

    experiment: Experiment
    path: Path | None
    seeds: int | None


def get_default_directory() -> Path:
    """Return the output directory of `absa tables` without `--out`."""
    return get_store_directory() / "tables"


def load_sources(names: Sequence[str], seeds: int | None = None) -> list[ExperimentSource]:
    """Load experiments by `names`, as `load_experiments` does, with `seeds` seeds in each cell."""
    paths = {path.stem: path for path in map(Path, names) if path.is_file()}
    return [
        ExperimentSource(experiment.with_seeds(seeds), paths.get(experiment.name), seeds)
        for experiment in load_experiments(names)
    ]


def update_report_links(path: Path, address: str) -> None:
    """Point the links of the report in the directory `path`, if any, at the UI at `address`."""
    with lock_name(f"report {path.resolve()}"):
        for file in ReportDirectory(path).list_files():
            if file.suffix in (".html", ".md"):
                text = file.read_text(encoding="utf-8")
                if (new_text := replace_ui_address(text, address)) != text:
                    with write_file_atomically(file) as temporary_path:
                        temporary_path.write_text(new_text, encoding="utf-8")


class ReportDirectory:
    """The directory at `path`, which may contain a report as well as the user's own files."""

    def __init__(self, path: Path) -> None:
        self._path = path
        manifest = self._read_manifest()
        self._entries: dict[str, dict[str, Any]] = manifest["experiments"]
        self._file_names: set[str] = set(manifest["files"])

    def list_files(self) -> list[Path]:
        """Return the existing files of the report."""
        return [file for file in self._path.glob("*") if file.name in self._file_names]

    def merge_sources(self, sources: Sequence[ExperimentSource]) -> list[ExperimentSource]:
        """Return `sources` and the existing report's other experiments, in the report's order.

        Raises:
            AbsaError: An experiment of the existing report can't be loaded.
        """
        merged = {source.experiment.name: source for source in sources}
        for name in sorted(self._entries.keys() - merged.keys()):
            with prefix_errors(f'{self._path / REPORT_PAGE}, experiment "{name}"'):
                merged[name] = self._load_source(name, self._entries[name])
        return sorted(merged.values(), key=lambda source: source.experiment.sort_key)

    def replace_files(self, new_directory: Path, sources: Sequence[ExperimentSource]) -> None:
        """Replace the report by the files in `new_directory`, which were built from `sources`.

        Raises:
            AbsaError: A new file would overwrite a file that is not part of the existing report.
        """
        new_names = {file.name for file in new_directory.iterdir()}
        for name in sorted(new_names - self._file_names):
            if (self._path / name).exists():
                raise AbsaError(
                    f"{self._path / name} would be lost. Set --out to another directory."
                )
        if not (self._path / _MANIFEST_FILE).exists():
            self._file_names &= new_names  # A file is never deleted for its name's prefix alone.
        # Write the manifest first too, so that the files of an interrupted update are recognised.
        self._write_manifest(sources, new_names | self._file_names)
        for name in new_names:
            with write_file_atomically(self._path / name) as temporary_path:
                copyfile(new_directory / name, temporary_path)
        for file in self.list_files():
            if file.name not in new_names:
                file.unlink()
        self._write_manifest(sources, new_names)

    def _load_source(self, name: str, entry: Mapping[str, Any]) -> ExperimentSource:
        """Load the experiment's current definition, or the manifest's copy if its file is gone."""
        seeds = entry.get("seeds")
        path = self._path.resolve() / entry["path"] if entry.get("path") else None
        if path and path.is_file():
            return load_sources([str(path)], seeds)[0]
        bundled_paths = list_bundled_definitions("experiments")
        if not path and name in bundled_paths:
            (experiment,) = load_experiments([str(bundled_paths[name])])
            return ExperimentSource(experiment.with_seeds(seeds), None, seeds)
        if "definition" in entry:
            return ExperimentSource(Experiment.model_validate(entry["definition"]), path, seeds)
        raise AbsaError(
            "the report does not name this experiment's YAML file, so its section would be lost. "
            "Pass that file to this command once, or set --out to another directory."
        )

    def _read_manifest(self) -> Mapping[str, Any]:
        if (self._path / _MANIFEST_FILE).exists():
            return read_versioned_json(self._path / _MANIFEST_FILE, _FORMAT_VERSION)
        page = self._path / REPORT_PAGE
        if not is_generated_page(page):
            return {"experiments": {}, "files": []}
        # Releases up to 0.3.0 wrote no manifest. Their files are named after the page's sections.
        anchors = _SECTION_HEADING.findall(page.read_text(encoding="utf-8"))
        names = [html.unescape(anchor) for anchor in anchors]
        prefixes = ("report.", *(f"{name}{separator}" for name in names for separator in ".-"))
        return {
            "experiments": {name: {} for name in names if name != "verdicts"},
            "files": [file.name for file in self._path.iterdir() if file.name.startswith(prefixes)],
        }

    def _write_manifest(
        self, sources: Sequence[ExperimentSource], file_names: Iterable[str]
    ) -> None:
        entries = {
            source.experiment.name: {
                # Relative, so that it survives a move of the working directory.
                "path": source.path and os.path.relpath(source.path, self._path.resolve()),
                "seeds": source.seeds,
                "definition": source.experiment.model_dump(mode="json", exclude_defaults=True),
            }
            for source in sources
        }
        manifest = {"experiments": entries, "files": sorted(file_names)}
        with write_file_atomically(self._path / _MANIFEST_FILE) as temporary_path:
            write_versioned_json(temporary_path, _FORMAT_VERSION, manifest)
