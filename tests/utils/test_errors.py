import pytest

from absa.utils.errors import redact_credentials


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at postgresql://ann:secret@db:5432/x now", "at postgresql://db:5432/x now"),
        ("https://ann:p@ss/word@host/path", "https://host/path"),
        ("https://ann@corp.example:secret@host", "https://host"),
        ("https://token@host:5000/x", "https://host:5000/x"),
        ("postgresql://db/x?password=secret&ssl=1", "postgresql://db/x?password=***&ssl=1"),
        ("http://127.0.0.1:5000/#/runs/a@b", "http://127.0.0.1:5000/#/runs/a@b"),
    ],
)
def test_credentials_are_removed_from_urls(text, expected):
    assert redact_credentials(text) == expected
