import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from absa.cache import CacheEntry, open_checkpoint_directory
from absa.utils.locks import lock_path

pytestmark = pytest.mark.usefixtures("new_home")


def test_key_includes_step_version_and_inputs():
    assert CacheEntry("step", 1, ["a"]).get_or_compute(lambda: "first") == "first"
    assert CacheEntry("step", 1, ["a"]).get_or_compute(lambda: "again") == "first"
    for other_entry in (
        CacheEntry("other", 1, ["a"]),
        CacheEntry("step", 2, ["a"]),
        CacheEntry("step", 1, ["b"]),
    ):
        assert other_entry.get_or_compute(lambda: "new") == "new"


def test_failed_build_leaves_no_entry():
    def build(directory):
        (directory / "partial").write_text("partial")
        raise KeyboardInterrupt

    entry = CacheEntry("step", 1, [])
    with pytest.raises(KeyboardInterrupt):
        entry.get_or_build(build)
    assert not entry.directory.exists()


@pytest.mark.parametrize(
    "corrupt_file", [lambda path: path.write_text("2\n"), lambda path: path.unlink()]
)
def test_corrupt_entry_is_rebuilt(corrupt_file):
    entry = CacheEntry("step", 1, [])
    entry.get_or_compute(lambda: 1)
    corrupt_file(entry.directory / "value.json")
    assert entry.get_or_compute(lambda: 1) == 1


def test_concurrent_callers_build_once():
    builds = []

    def compute():
        builds.append(None)
        time.sleep(0.05)  # Without a lock, the other thread would start a build meanwhile.
        return len(builds)

    with ThreadPoolExecutor(2) as pool:
        values = list(
            pool.map(lambda _: CacheEntry("step", 1, []).get_or_compute(compute), range(2))
        )
    assert (values, len(builds)) == ([1, 1], 1)


def build_idle_entry(entry, idle_days):
    entry.get_or_compute(lambda: "x" * 20_000)
    os.utime(entry.directory, (time.time() - idle_days * 86_400,) * 2)
    return entry


def test_list_shows_each_step_and_unfinished_runs(command):
    assert "empty" in command("cache", "list").stdout
    build_idle_entry(CacheEntry("step", 1, "old"), 50)
    build_idle_entry(CacheEntry("step", 1, "new"), 3)
    with open_checkpoint_directory("key") as directory:
        directory.mkdir()
        assert json.loads(command("cache", "list", "--json").stdout) == [
            {"step": "step", "entries": 2, "megabytes": 0.04, "idle_days": 3},
            {"step": "checkpoints", "entries": 1, "megabytes": 0, "idle_days": 0},
        ]
    assert not directory.exists()


def test_prune_keeps_recently_used_and_locked_entries(command):
    old, used, locked = (
        build_idle_entry(CacheEntry("step", 1, name), 50) for name in ("old", "used", "locked")
    )
    other_step = build_idle_entry(CacheEntry("other", 1, []), 50)
    used.get_or_compute(lambda: None)
    assert "Would free 0.1 MB" in command("cache", "prune", "--dry-run").stdout
    with lock_path(locked.directory):
        command("cache", "prune", "--step", "step")
    entries = (old, used, locked, other_step)
    assert [entry for entry in entries if not entry.directory.exists()] == [old]
    assert 'Did you mean "step"' in command("cache", "prune", "--step", "stp", status=1).stderr


def test_prune_removes_a_stale_staging_directory_but_not_an_active_one(command):
    def build(staging_directory):
        command("cache", "prune", "--days", 0)
        assert staging_directory.exists()
        assert not stale_directory.exists()

    stale_directory = CacheEntry("step", 1, []).directory.with_name(".killed.partial")
    stale_directory.mkdir(parents=True)
    CacheEntry("step", 1, []).get_or_build(build)
