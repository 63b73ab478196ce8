"""A file size limit simulates a full disk: a write fails after writing part of its data."""

import resource
from contextlib import contextmanager

import pytest
import torch

from absa.nn.crfsuite import CrfSuiteModel
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError


@contextmanager
def limit_file_size(max_bytes):
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


@pytest.mark.parametrize("fraction", [0.001, 0.5, 0.75, 0.999])
def test_truncated_crf_file_is_reported_as_a_full_disk(fraction):
    sequences = [([[f"a{index}"], [f"b{index}"]], [index % 2, 0]) for index in range(300)]
    size = len(CrfSuiteModel.train(sequences, c1=0, iterations=3).content)
    with pytest.raises(AbsaError, match="no disk space"), limit_file_size(int(fraction * size)):
        CrfSuiteModel.train(sequences, c1=0, iterations=3)


def test_failed_checkpoint_write_keeps_the_previous_checkpoint(tmp_path):
    checkpoint_path = tmp_path / "fit"
    checkpoint_path.write_text("last epoch")
    with (
        pytest.raises(AbsaError, match="no disk space"),
        limit_file_size(999),
        write_file_atomically(checkpoint_path) as temporary_path,
    ):
        torch.save(torch.zeros(10_000), temporary_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["last epoch"]
