"""Rendering of a report's sections as LaTeX, for the packages booktabs and graphicx."""

from collections.abc import Iterator, Sequence

from pylatexenc.latexencode import UnicodeToLatexEncoder

from absa.reports.document import Chart, Section, Table, TableCell

# A column with a longer cell than this wraps its text.
_MAX_UNWRAPPED_CHARACTERS = 50
# LaTeX fails with "Too many unprocessed floats" above 52.
_MAX_PENDING_FLOATS = 40
_PREAMBLE = (
    r"\documentclass{article}",
    r"\usepackage[T1]{fontenc}",
    r"\usepackage[margin=2cm]{geometry}",
    r"\usepackage{booktabs,graphicx}",
)
_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="replace", unknown_char_warning=False)


def render_latex(section: Section) -> str:
    r"""Return the tables and charts of `section` as a LaTeX fragment for `\input`."""
    lines: list[str] = []
    for number, block in enumerate(section.blocks, start=1):
        environment = "figure" if isinstance(block, Chart) else "table"
        title = block.heading if isinstance(block, Table) and block.heading else section.title
        caption = _escape_latex(f"{title}. {block.caption}".strip())
        lines += [rf"\begin{{{environment}}}[htbp]", r"\centering", rf"\caption{{{caption}}}"]
        lines.append(rf"\label{{{section.name}:{number}}}")
        if isinstance(block, Chart):
            lines.append(rf"\includegraphics[width=\linewidth]{{{block.name}.pdf}}")
        else:
            lines += _render_table(block)
        lines += [rf"\end{{{environment}}}", ""]
        if number % _MAX_PENDING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines)


def render_latex_document(sections: Sequence[Section]) -> str:
    """Return a standalone LaTeX document that includes the `.tex` file of each of `sections`."""
    body = [rf"\input{{{section.name}.tex}}\clearpage" for section in sections]
    return "\n".join([*_PREAMBLE, r"\begin{document}", *body, r"\end{document}", ""])


def _escape_latex(text: str) -> str:
    return str(_ENCODER.unicode_to_latex(" ".join(text.split())))


def _render_table(table: Table) -> Iterator[str]:
    alignments = "".join(_get_column_type(table, index) for index in range(len(table.header)))
    # Shrink a table that is wider than the page, but never enlarge one.
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{alignments}}}"
    yield r"\toprule"
    yield _render_row([_escape_latex(title) for title in table.header])
    yield r"\midrule"
    for row in table.rows:
        line = _render_row([_render_cell(table, cell) for cell in row])
        run_ids = " ".join(dict.fromkeys(run_id for cell in row for run_id in cell.run_ids))
        yield f"{line} % runs: {run_ids}" if run_ids else line
    yield r"\bottomrule"
    yield r"\end{tabular}}"
    footnotes = (
        f"$^{{{marker}}}${_escape_latex(note)}" for note, marker in table.footnotes.items()
    )
    if notes := " ".join([*map(_escape_latex, table.general_notes), *footnotes]):
        yield rf"\par\smallskip{{\footnotesize {notes}\par}}"


def _get_column_type(table: Table, column_index: int) -> str:
    wraps = any(len(row[column_index].text) > _MAX_UNWRAPPED_CHARACTERS for row in table.rows)
    return "p{7cm}" if wraps else "l"


def _render_row(cells: Sequence[str]) -> str:
    # Without the {}, a leading [ or * would be parsed as an argument of the previous row's \\.
    return "{}" + " & ".join(cells) + r" \\"


def _render_cell(table: Table, cell: TableCell) -> str:
    text, markers = _escape_latex(cell.text), table.format_markers(cell)
    return f"{text}$^{{{markers}}}$" if markers else text
