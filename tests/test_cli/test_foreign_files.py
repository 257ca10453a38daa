"""`submit` and `gradescope` do not replace a zip that they did not write."""

import zipfile

import pytest


@pytest.mark.parametrize("command", [("submit", "metrics"), ("gradescope", "metrics")], ids=lambda command: command[0])
def test_users_zip_is_not_replaced(tmp_path, grader, command):
    grader("start", tmp_path)
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.write(tmp_path / "metrics/metrics.py", "metrics/metrics.py")
        archive.write(tmp_path / "metrics/README.md", "README.md")
    content = (tmp_path / "backup.zip").read_bytes()
    assert "Move it" in grader(*command, "--out", "backup.zip", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "backup.zip").read_bytes() == content
