"""Holds workers in the middle of a training, so that a test can kill them at a known point."""

from pathlib import Path

from tests.support import wait_until


class Gate:
    """Loads the plugin `gated_models.py`, whose trainings block until `open` is called."""

    def __init__(self, directory, monkeypatch):
        self._directory = directory
        directory.mkdir()
        monkeypatch.setenv("ABSA_PLUGINS", str(Path(__file__).with_name("gated_models.py")))
        monkeypatch.setenv("TEST_GATE_DIRECTORY", str(directory))

    def wait_for_worker(self):
        """Return the process id of a blocked worker that no earlier call has returned."""
        marker = wait_until(lambda: next(self._directory.glob("*.waiting"), None))
        marker.unlink()
        return int(marker.stem)

    def open(self):
        (self._directory / "open").touch()
