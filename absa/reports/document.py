"""The format-independent model of a report: sections that contain tables and charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from itertools import count, product
from string import ascii_lowercase
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The text of a cell whose runs are missing. A cell that can't have runs is blank.
UNMEASURED = "—"


@dataclass(frozen=True)
class TableCell:
    """One cell of a rendered table.

    Attributes:
        text: The content, as plain text.
        notes: The notes that apply to the cell.
        run_ids: The ids of the runs that the content was computed from.
        link: The URL of those runs, or of the table that has the evidence for the content.
    """

    text: str = ""
    notes: tuple[str, ...] = ()
    run_ids: tuple[str, ...] = ()
    link: str = ""


@dataclass(frozen=True)
class Table:
    """A table with a caption and notes.

    Attributes:
        name: The stem of the table's CSV file. Tables with the same name share one file.
        caption: The text above the table.
        header: The column titles.
        rows: The cells, row by row.
        records: The CSV rows, if they differ from `rows`.
        notes: The notes that apply to the table as a whole.
        csv_header: The CSV column names of `rows`, if they differ from `header`.
        heading: A unique heading of letters, digits and spaces, if links point to the table.
    """

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    records: Sequence[Mapping[str, object]] = ()
    notes: Sequence[str] = ()
    csv_header: Sequence[str] = ()
    heading: str = ""

    @property
    def anchor(self) -> str:
        """The anchor of `heading`."""
        return make_anchor_link(self.heading).removeprefix("#")

    @cached_property
    def general_notes(self) -> list[str]:
        """The table's notes, followed by the notes that all measured cells have in common."""
        measured_cells = [cell for row in self.rows for cell in row if cell.run_ids]
        candidates = measured_cells[0].notes if measured_cells else ()
        common_notes = [
            note for note in candidates if all(note in cell.notes for cell in measured_cells)
        ]
        return [*self.notes, *common_notes]

    @cached_property
    def footnotes(self) -> dict[str, str]:
        """The marker (a, b, ..., z, aa, ...) of each cell note that is not a general note."""
        cell_notes = dict.fromkeys(note for row in self.rows for cell in row for note in cell.notes)
        notes = [note for note in cell_notes if note not in self.general_notes]
        markers = (
            "".join(letters)
            for length in count(1)
            for letters in product(ascii_lowercase, repeat=length)
        )
        return dict(zip(notes, markers, strict=False))

    def format_markers(self, cell: TableCell) -> str:
        """Return the comma-separated footnote markers of `cell`."""
        markers = [self.footnotes[note] for note in cell.notes if note in self.footnotes]
        return ",".join(sorted(markers))

    def to_records(self) -> Sequence[Mapping[str, object]]:
        """Return the table's CSV rows: `records` if it has any, otherwise the text of `rows`."""
        if self.records:
            return self.records
        column_names: list[str] = []
        for title in self.csv_header or self.header:
            # A "published" column belongs to the preceding column, and may occur several times.
            column_names.append(f"{column_names[-1]}, {title}" if title == "published" else title)
        return [
            {"table": self.caption}
            | {name: cell.text for name, cell in zip(column_names, row, strict=True)}
            for row in self.rows
        ]


@dataclass(frozen=True)
class ChartLink:
    """A full-width region of a chart that is a link in HTML.

    Attributes:
        url: The link's target.
        title: The link's accessible name.
        top: The region's offset from the top, as a fraction of the chart's height.
        height: The region's height, as a fraction of the chart's.
    """

    url: str
    title: str
    top: float
    height: float


@dataclass(frozen=True)
class Chart:
    """A matplotlib `figure` with a `caption` and `links`. `name` is the stem of its files."""

    name: str
    caption: str
    figure: Figure
    links: Sequence[ChartLink] = ()

    @cached_property
    def png(self) -> bytes:
        """The figure as a PNG image, without matplotlib's version in its metadata."""
        buffer = BytesIO()
        self.figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
        return buffer.getvalue()


type Block = Table | Chart


@dataclass(frozen=True)
class Section:
    """A section of a report.

    Attributes:
        name: The stem of the section's files, and its HTML anchor.
        title: The heading.
        text: The paragraph under the heading.
        blocks: The tables and charts, in display order.
        csv_records: The rows of the CSV files that belong to no table, by the stem of the file.
    """

    name: str
    title: str
    text: str
    blocks: Sequence[Block] = field(default_factory=list)
    csv_records: Mapping[str, Sequence[Mapping[str, object]]] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        """The blocks that are tables."""
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def charts(self) -> list[Chart]:
        """The blocks that are charts."""
        return [block for block in self.blocks if isinstance(block, Chart)]


def make_anchor_link(heading: str) -> str:
    """Return the link to a table's `heading`, with the anchor that Markdown renderers give it."""
    return "#" + heading.lower().replace(" ", "-")


def capitalize_first(text: str) -> str:
    """Upper-case the first character of `text`. Unlike `str.capitalize`, keep the rest as is."""
    return text[:1].upper() + text[1:]
