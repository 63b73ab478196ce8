from types import SimpleNamespace

import pytest

from absa.utils import cpu_timer
from absa.utils.cpu_timer import exclude_cpu_time, invalidate_cpu_time, measure_cpu_time


@pytest.fixture
def clock(monkeypatch):
    """Replaces the OS's CPU clocks with values that the test advances."""
    clock = SimpleNamespace(process=100, children_user=20, children_system=3)
    monkeypatch.setattr(cpu_timer, "time", SimpleNamespace(process_time=lambda: clock.process))
    monkeypatch.setattr(cpu_timer, "os", SimpleNamespace(times=lambda: clock))
    return clock


def test_measurement_includes_child_processes_and_ends_with_the_block(clock):
    with measure_cpu_time() as timer:
        clock.process += 1
        clock.children_user += 2
        clock.children_system += 4
    with exclude_cpu_time():
        clock.process += 8
    invalidate_cpu_time()
    assert (timer.seconds, timer.is_valid) == (7, True)


def test_nested_exclusions_are_subtracted_once(clock):
    with measure_cpu_time() as timer:
        clock.process += 1
        with exclude_cpu_time():
            clock.process += 2
            with exclude_cpu_time():
                clock.process += 4
        clock.process += 8
    assert timer.seconds == 9


def test_invalidation_marks_the_enclosing_measurement():
    with measure_cpu_time() as timer:
        invalidate_cpu_time()
    assert not timer.is_valid


def test_invalidation_in_an_excluded_block_does_not_affect_the_measurement():
    with measure_cpu_time() as timer, exclude_cpu_time():
        invalidate_cpu_time()
    assert timer.is_valid
