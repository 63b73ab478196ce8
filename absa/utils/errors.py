"""User-facing exceptions, and helpers that build and format their messages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class AbsaError(Exception):
    """An error in the user's input or setup. The message gives the location, cause and fix."""


class CorpusTooSmallError(AbsaError):
    """The corpus is too small for the model's settings."""


class StoreUnavailableError(AbsaError):
    """The tracking store is failing, so any further run would fail too."""


def make_unknown_name_error(kind: str, name: str, valid_names: Iterable[str]) -> AbsaError:
    """Create the error for an unknown name, which suggests similar names or lists all.

    Args:
        kind: What the name should refer to, such as "model".
        name: The unknown name.
        valid_names: The accepted names. A dotted name is suggested if it ends with `name`.
    """
    names_by_lowercase = {valid_name.lower(): valid_name for valid_name in valid_names}
    matches = [key for key in names_by_lowercase if key.endswith(f".{name.lower()}")]
    matches = matches or get_close_matches(name.lower(), names_by_lowercase, n=1)
    if matches:
        suggestions = " or ".join(f'"{names_by_lowercase[key]}"' for key in matches)
        return AbsaError(f'Unknown {kind} "{name}". Did you mean {suggestions}?')
    all_names = ", ".join(names_by_lowercase.values())
    return AbsaError(f'Unknown {kind} "{name}". Choose from: {all_names}.')


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Re-raise any AbsaError of the block as a plain AbsaError that starts with `location`."""
    try:
        yield
    except AbsaError as error:
        raise AbsaError(f"{location}: {error}") from None


def format_error(error: BaseException) -> str:
    """Return the message of `error` without credentials, and with its type if it is unexpected."""
    message = str(error) if isinstance(error, AbsaError) else f"{type(error).__name__}: {error}"
    return redact_credentials(message)


def redact_credentials(text: str) -> str:
    """Return `text` without the user names, passwords and tokens of its URLs."""
    text = re.sub(r"(?<=://)[^\s/:]*:(?!\d+/)\S*@", "", text)
    text = re.sub(r"(?i)(https?://)[^\s/@]+@", r"\1", text)  # The user name may be a token.
    return re.sub(r"(?i)(password=)[^\s&]+", r"\1***", text)
