"""Prints api.md, the reference of the Python API and the plugin API. `make docs` runs it."""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
HEADER = """\
# API reference

`make docs` generates this page from the docstrings. For examples, see the
[tutorial](your-reviews.md#from-python) and [Plugins](extending.md). Method signatures omit `self`
and `cls`."""

# By section title: the import path of each documented object, with the members to document.
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Python API": {
        "absa.train": (),
        "absa.load": (),
        "absa.AbsaError": (),
        "absa.runner.run.RunResult": (),
        "absa.models.base.Extractor": ("extract", "save"),
        "absa.models.extraction.Extraction": (),
        "absa.models.extraction.Terms": (),
        "absa.data.sentence.Span": (),
    },
    "Plugin API": {
        "absa.models.registry.add_model": (),
        "absa.selection.selectors.add_selector": (),
        "absa.features.columns.add_column": (),
        "absa.models.base.Extractor.fit": (),
        "absa.models.base.Extractor.tag": (),
        "absa.models.base.Extractor.write_files": (),
        "absa.models.base.Extractor.read_files": (),
        "absa.models.base.ModelConfig": ("uses_corpus", "uses_seed", "get_input_files"),
        "absa.models.base.TrainingContext": (),
        "absa.models.baselines.word_network.WordNetwork": ("build",),
        "absa.data.sentence.Sentence": (),
        "absa.text.annotation.Depth": (),
        "absa.text.annotation.Tokens": (),
        "absa.text.bio.Tagging": (),
        "absa.selection.selectors.SelectionTask": ("columns",),
        "absa.files.read_json": (),
        "absa.files.write_json": (),
    },
}
SECTION_LABELS = {"parameters": "Arguments"}

type ApiObject = griffe.Object | griffe.Alias


def format_class_declaration(api_class: ApiObject) -> str:
    """Return a class statement, with the fields of a dataclass or the members of an enum."""
    name, bases = api_class.name, ", ".join(map(str, api_class.bases))
    statement = f"class {name}({bases})" if bases else f"class {name}"
    if "dataclass" not in api_class.labels and bases != "Enum":
        return statement
    fields = [
        f"    {format_declaration(member)}"
        for member in api_class.members.values()
        if member.is_attribute and member.is_public and "property" not in member.labels
    ]
    return "\n".join([f"{statement}:", *fields])


def format_declaration(api_object: ApiObject) -> str:
    """Return the declaration of a class, an attribute or a function."""
    name = api_object.name
    if api_object.is_class:
        return format_class_declaration(api_object)
    if api_object.is_attribute:
        return f"{name}: {api_object.annotation}" if api_object.annotation else name
    signature = api_object.signature(return_type=True)  # It omits `self` and `cls`.
    return f"classmethod {signature}" if "classmethod" in api_object.labels else signature


def render_docstring(docstring: griffe.Docstring) -> Iterator[str]:
    """Yield a Markdown block for each section of a Google-style `docstring`."""
    for section in docstring.parsed:
        kind = section.kind.value
        if kind == "text":
            yield section.value
            continue
        yield f"**{SECTION_LABELS.get(kind, kind.capitalize())}**"
        items = []
        for item in section.value:
            name = item.annotation if kind == "raises" else item.name
            description = " ".join(item.description.split())
            items.append(f"- `{name}`: {description}" if name else description)
        yield "\n".join(items)


def render_object(api_object: ApiObject, heading: str) -> Iterator[str]:
    """Yield the Markdown blocks that document `api_object`, starting with `heading`."""
    yield heading
    yield f"```text\n{format_declaration(api_object)}\n```"
    if api_object.docstring:
        yield from render_docstring(api_object.docstring)


def render_page() -> str:
    """Return the text of api.md."""
    package = griffe.load(
        "absa",
        search_paths=[ROOT],
        try_relative_path=False,
        docstring_parser="google",
        # A Returns section is one description, even if it has several lines.
        docstring_options={"returns_multiple_items": False},
    )
    blocks = [HEADER]
    for title, members_by_path in SECTIONS.items():
        blocks.append(f"## {title}")
        for path, member_names in members_by_path.items():
            api_object = package[path.removeprefix("absa.")]
            blocks += render_object(api_object, f"### `{path}`")
            for name in member_names:
                blocks += render_object(api_object[name], f"#### `{api_object.name}.{name}`")
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    print(render_page(), end="")
