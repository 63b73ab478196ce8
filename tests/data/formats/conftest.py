import pytest

from absa.data.formats import ReadOptions, read_records
from absa.data.formats.source import open_source


@pytest.fixture
def read_unlabelled(tmp_path):
    """Return a function that saves `content` to a file, and returns its records and errors."""

    def read(content, file_name="file", **options):
        path = tmp_path / file_name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_source(path) as source:
            return list(read_records(source, ReadOptions(labelled=False, **options)))

    return read
