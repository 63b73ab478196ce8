"""Selection of the span labels that mark aspects."""

from collections.abc import Sequence
from difflib import get_close_matches

from absa.utils import progress
from absa.utils.errors import AbsaError

_POLARITIES = {"pos", "positive", "neg", "negative", "neu", "neutral", "con", "conflict", "mixed"}
_MAX_LISTED_LABELS = 50


class LabelFilter:
    """Decides which spans of a file are aspects, and records the labels that the file uses.

    Attributes:
        selected_labels: The labels that mark aspects, in any case. If empty, all labels do.
    """

    def __init__(self, selected_labels: Sequence[str] = ()) -> None:
        self.selected_labels = selected_labels
        self._selected_keys = {label.casefold() for label in selected_labels}
        # Maps each case-folded label to its spelling in the file.
        self._seen_labels: dict[str, str] = {}

    def is_aspect(self, *labels: object) -> bool:
        """Record a span's `labels`, and return whether it is an aspect. An unlabelled span is."""
        names = {str(label).casefold(): str(label) for label in labels if label not in (None, "")}
        self._seen_labels |= names
        return not self._selected_keys or not names or not self._selected_keys.isdisjoint(names)

    def check_selection(self, file_name: str) -> None:
        """Compare the selected labels with those of `file_name`, after the file has been read.

        Raises:
            AbsaError: The file has several labels and none is selected, it has none of the
                selected labels, or a selected label is misspelt.
        """
        if not self._seen_labels:
            return
        label_list = ", ".join(sorted(self._seen_labels.values())[:_MAX_LISTED_LABELS])
        unselected_keys = self._seen_labels.keys() - self._selected_keys
        has_selected_label = not self._selected_keys.isdisjoint(self._seen_labels)
        for label in self.selected_labels:
            if label.casefold() in self._seen_labels:
                continue
            message = f'{file_name}: no span has the label "{label}". The labels are: {label_list}.'
            # One of several files may lack a label, but a close match indicates a typo.
            if not has_selected_label or get_close_matches(label.casefold(), unselected_keys):
                raise AbsaError(message)
            progress.report_note("label", message)
        span_types = {strip_polarity(label) for label in self._seen_labels} - {""}
        if len(span_types) > 1 and not self.selected_labels:
            raise AbsaError(
                f"{file_name}: the spans have several labels: {label_list}. Name each label that "
                "marks aspects with --label."
            )


def strip_polarity(label: str) -> str:
    """Return `label` in lower case without its polarity: "ASP-POS" gives "asp"."""
    words = label.casefold().replace("_", " ").replace("-", " ").split()
    return " ".join(word for word in words if word not in _POLARITIES)
