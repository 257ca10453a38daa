"""File modes that protect an autograder's private files from the user nobody, with or without Landlock."""

import os
from pathlib import Path

from grader.core.errors import GraderError
from grader.engine.sandbox.unprivileged_user import verify_private_paths


def restrict_permissions(root_directory: Path) -> None:
    """Make everything in `root_directory` private except the Python runtime, then verify that as the user nobody.

    This includes the submission metadata, which contains the unpublished feedback on earlier submissions.
    """
    if os.geteuid() != 0:
        raise GraderError("The autograder must run as root, so that it can run student code as another user.")
    private_paths = [path for path in root_directory.iterdir() if path.name != "runtime"]
    root_directory.chmod(0o755)
    for path in private_paths:
        path.chmod(path.stat().st_mode & 0o700)
    verify_private_paths(private_paths, read_only_paths=[root_directory])
