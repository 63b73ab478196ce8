"""Access to an input file as bytes or numbered lines, with decompression and decoding."""

import codecs
import gzip
import hashlib
import io
import math
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from absa.utils import progress
from absa.utils.errors import AbsaError, format_error, prefix_errors

STANDARD_STREAM = Path("-")
# Enough for the longest text with every character escaped, and for its spans.
MAX_LINE_LENGTH = 32_000_000
# The limit for XML and JSON documents, which are parsed in memory.
MAX_DOCUMENT_LENGTH = 200_000_000

_GZIP_SIGNATURE = b"\x1f\x8b"
# In order of preference. charset-normalizer's ranking mistakes some valid UTF-8, even with a BOM,
# for a code page, and Windows-1252 for cp1250 or Big5.
_ENCODINGS = ["ascii", "utf_8", "utf_32", "utf_16", "cp1252", "mac_roman"]
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.-]+)""")
_SAMPLE_BYTES = 1 << 22
_HEAD_LINES = 200
_HEAD_CHARACTERS = 1 << 20
# The "surrogateescape" error handler decodes each invalid byte as one of these code points.
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
_ENCODING_HINT = "Name the encoding with --encoding, or save the file as UTF-8."

# Pairs of a 1-based line number and the line.
type NumberedLines = Iterator[tuple[int, str]]


class Source:
    """An open input file, which may be gzipped. It can be read repeatedly, but not concurrently.

    Args:
        name: The name of the file in messages.
        raw_stream: The seekable stream of the file's bytes, before decompression.
    """

    def __init__(self, name: str, raw_stream: IO[bytes]) -> None:
        self.name = name
        self._raw_stream = raw_stream
        self._stream = raw_stream
        if self.starts_with(_GZIP_SIGNATURE):
            self._stream = cast(IO[bytes], gzip.GzipFile(fileobj=self.rewind(), mode="rb"))

    @property
    def suffix(self) -> str:
        """The lower-case suffix of the file name, ignoring ".gz"."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def encoding(self) -> str:
        """The encoding in the XML declaration, or else the detected one. Assign to override it."""
        stream = self.rewind()
        sample = bytearray(stream.read(_SAMPLE_BYTES))
        # The sample must not end inside a multi-byte character.
        while not sample[-2:].isascii() and (block := stream.read(4)):
            sample += block
        if declaration := _XML_DECLARATION.match(sample):
            with prefix_errors(self.name):
                return check_encoding(declaration[1].decode())
        matches = from_bytes(
            sample, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
        if encoding == "ascii":
            return "utf_8"  # Non-ASCII characters may follow the sample.
        if not encoding.startswith("utf"):
            progress.report_note(
                "encoding",
                f"{self.name}: the detected encoding is {encoding}. If characters look wrong, "
                "name the correct encoding with --encoding.",
            )
        return encoding

    @cached_property
    def head(self) -> list[str]:
        """The first non-blank lines, without line endings, for format detection."""
        lines = []
        character_count = 0
        for _, line in self.read_raw_lines():
            if line.strip():
                lines.append(line.rstrip("\r\n"))
                character_count += len(line)
            if len(lines) == _HEAD_LINES or (character_count > _HEAD_CHARACTERS and len(lines) > 1):
                break
        return lines

    def rewind(self) -> IO[bytes]:
        """Return the decompressed stream, positioned at its start."""
        self._stream.seek(0)
        return self._stream

    def starts_with(self, signature: bytes) -> bool:
        """Return whether the decompressed content starts with `signature`."""
        with self._translate_read_errors():
            return self.rewind().read(len(signature)) == signature

    def compute_checksum(self) -> str:
        """Return the SHA-256 hex digest of the file's bytes, before decompression."""
        self.rewind()
        digest = hashlib.file_digest(cast(io.BufferedIOBase, self._raw_stream), "sha256")
        self._raw_stream.seek(0)
        return digest.hexdigest()

    def format_location(self, line_number: int) -> str:
        """Return the file name and `line_number`, as the prefix of a message."""
        return f"{self.name}, line {line_number}"

    def read_raw_lines(self) -> NumberedLines:
        """Yield the lines with their line endings. The caller must apply `check_decoded` to them.

        Raises:
            AbsaError: The file is corrupt, or a line exceeds `MAX_LINE_LENGTH`.
        """
        line_number = 0
        with self._translate_read_errors():
            encoding = self.encoding  # Detection moves the stream, so it precedes `rewind`.
            reader = io.TextIOWrapper(self.rewind(), encoding, "surrogateescape", newline="")
            try:
                while line := reader.readline(MAX_LINE_LENGTH + 1):
                    line_number += 1
                    if len(line) > MAX_LINE_LENGTH:
                        raise AbsaError(
                            f"{self.format_location(line_number)}: the limit for a line is "
                            f"{MAX_LINE_LENGTH:,} characters. Put each record on a separate line."
                        )
                    yield line_number, line.removeprefix("\ufeff")
            finally:
                if not reader.closed:
                    reader.detach()  # Otherwise the wrapper closes the stream.

    def read_lines(self) -> NumberedLines:
        """Yield the lines without their line endings.

        Raises:
            AbsaError: As in `read_raw_lines`, or a line has bytes that cannot be decoded.
        """
        for line_number, line in self.read_raw_lines():
            if not line.isascii():
                with prefix_errors(self.format_location(line_number)):
                    check_decoded(line)
            yield line_number, line.rstrip("\r\n")

    def read_text(self) -> str:
        """Return all lines, joined by LF.

        Raises:
            AbsaError: As in `read_lines`, or the text exceeds `MAX_DOCUMENT_LENGTH`.
        """
        lines = []
        length = 0
        for _, line in self.read_lines():
            lines.append(line)
            length += len(line) + 1
            if length > MAX_DOCUMENT_LENGTH:
                raise AbsaError(
                    f"{self.name}: the limit for an XML or JSON document is "
                    f"{MAX_DOCUMENT_LENGTH:,} characters. Split the file, or use JSON Lines."
                )
        return "\n".join(lines)

    @contextmanager
    def translate_parser_errors(self, format_name: str) -> Iterator[None]:
        """Convert any exception from a third-party parser of `format_name` to an `AbsaError`."""
        try:
            yield
        except AbsaError:
            raise
        except Exception as error:
            raise AbsaError(
                f"{self.name} is damaged, or is not {format_name}. {format_error(error)}"
            ) from None

    @contextmanager
    def _translate_read_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise AbsaError(
                f"{self.name}: the file is damaged, or is not in {self.encoding}. {_ENCODING_HINT}"
            ) from None
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise AbsaError(f"{self.name}: the gzip data is truncated or damaged.") from None


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open `path`, or standard input if it is "-". A pipe is copied to a temporary file.

    Raises:
        AbsaError: The file cannot be opened.
    """
    is_stdin = path == STANDARD_STREAM
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = (
                sys.stdin.buffer if is_stdin else stack.enter_context(path.open("rb"))
            )
        except OSError as error:
            raise AbsaError(f"{path}: {error.strerror}.") from None
        if not stream.seekable():
            temporary_file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, temporary_file)
            stream = temporary_file
        yield Source("standard input" if is_stdin else str(path), stream)


def read_lines(path: Path) -> NumberedLines:
    """Yield the numbered lines of the file at `path`, as `Source.read_lines` does."""
    with open_source(path) as source:
        yield from source.read_lines()


def skip_blank_lines(lines: NumberedLines) -> NumberedLines:
    """Yield the `lines` that contain more than whitespace."""
    return ((line_number, line) for line_number, line in lines if line.strip())


def check_encoding(name: str) -> str:
    """Return the canonical name of the text encoding `name`, or raise an `AbsaError` if unknown."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)  # Unlike `codecs`, this rejects "hex" and "zlib".
    except LookupError:
        raise AbsaError(
            f'unknown encoding "{name}". Give --encoding a name such as utf-8, cp1250 or mac-roman.'
        ) from None
    return codecs.lookup(name).name


def check_decoded(line: str) -> None:
    """Raise an `AbsaError` if `line` has bytes that are invalid in the file's encoding."""
    if not line.isascii() and _INVALID_BYTE.search(line):
        raise AbsaError(f"some bytes are invalid in the file's encoding. {_ENCODING_HINT}")
