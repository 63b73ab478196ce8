import re

import pytest
import yaml

from absa.models.registry import get_model_class
from absa.tracking.export import get_bundled_export_path, read_export
from docs import api, configuration, results
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])


def read_prose(path):
    """Return the text of a Markdown file without its fenced code blocks."""
    return re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings of a Markdown file."""
    headings = re.findall(r"(?m)^#+ (.+)$", read_prose(path))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_broken_links(path):
    """Return the relative links in a Markdown file whose file or anchor does not exist."""
    broken_links = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(path)):
        filename, _, anchor = link.partition("#")
        target = path.parent / filename if filename else path
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    return broken_links


@pytest.mark.parametrize(
    ("filename", "generator"), [("api.md", api), ("configuration.md", configuration)]
)
def test_generated_reference_is_up_to_date(filename, generator):
    actual = (DOCS / filename).read_text(encoding="utf-8")
    assert actual == generator.render_page(), "Run `make docs`."


def test_results_page_is_up_to_date():
    actual = (DOCS / "results.md").read_text(encoding="utf-8")
    assert actual == results.render_page(results.build_sections()), "Run `make docs`."


def test_exported_runs_have_current_method_versions():
    runs = [run for run in read_export(get_bundled_export_path()) if "absa.model" in run.tags]
    versions = {(run.tags["absa.model"], int(run.tags["absa.method_version"])) for run in runs}
    assert versions
    assert versions == {(name, get_model_class(name).method_version) for name, _ in versions}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_resolve_to_files_and_anchors(path):
    assert list_broken_links(path) == []


def test_link_check_detects_missing_files_and_anchors(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(
        "# The `int8` model's size\n```\n# comment\n```\n"
        "[a](#the-int8-models-size) [b](page.md) [c](page.md#comment) [d](missing.md)"
    )
    assert list_broken_links(path) == ["page.md#comment", "missing.md"]


def test_conda_pins_match_constraints():
    constraints = set((ROOT / "constraints.txt").read_text().splitlines())
    for requirement in yaml.safe_load((ROOT / "conda.yaml").read_text())["dependencies"][-1]["pip"]:
        assert re.sub(r"\[.*\]|;.*", "", requirement) in constraints
