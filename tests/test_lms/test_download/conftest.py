"""Fixtures that write a download to disk and read it back."""

import pytest

from grader.core.errors import UngradableSubmissionError
from grader.lms.download.reader import read_download
from tests.builders import make_zip


@pytest.fixture
def write_zip_download(tmp_path):
    def write_zip_download(files, name="week3"):
        path = tmp_path / f"{name}.zip"
        path.write_bytes(make_zip(files))
        return path

    return write_zip_download


@pytest.fixture
def write_directory_download(tmp_path):
    def write_directory_download(files, name="week3"):
        """Write `files` to a new directory. As in a zip archive, a path that ends in "/" is an empty directory."""
        directory = tmp_path / name
        for relative_path, content in files.items():
            path = directory / relative_path
            if relative_path.endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        return directory

    return write_directory_download


@pytest.fixture(params=["write_directory_download", "write_zip_download"], ids=["directory", "zip"])
def write_download(request):
    """Run the test twice: with the download as a directory and as a zip archive."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def read_student_files():
    def read_files_or_error(submission):
        try:
            return submission.read_files()
        except UngradableSubmissionError as error:
            return f"{error.status}: {error.reason}"

    def read_student_files(*paths, **options):
        """Map each student id to the submission's files, or to "status: reason" if they cannot be read."""
        with read_download(paths, **options) as download:
            return {submission.student.id: read_files_or_error(submission) for submission in download.submissions}

    return read_student_files
