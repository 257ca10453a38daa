"""The temporary directory of a pool worker, which holds solutions on a Dask worker."""

import os

import pytest

from grader.core.pool_context import PoolContext


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX file modes")
def test_temporary_directory_is_private(tmp_path):
    assert PoolContext(tmp_path / "new").temporary_directory.stat().st_mode & 0o777 == 0o700


def test_existing_temporary_directory_is_rejected(tmp_path):
    with pytest.raises(FileExistsError):
        _ = PoolContext(tmp_path).temporary_directory
