"""What the runner and a worker exchange about an in-process run."""

from typing import Annotated, Literal

from msgspec import Meta

from grader.core.models import FrozenStruct

_Text = Annotated[str, Meta(max_length=10_000)]


class MountedSuite(FrozenStruct, frozen=True):
    """A copy of a suite in a directory that a worker may read."""

    file: str
    root_directory: str
    import_paths: tuple[str, ...]
    temporary_directory: str
    is_public: bool
    library_modules: tuple[str, ...]  # the installed modules that it imports


class TestOutcome(FrozenStruct, frozen=True):
    status: Literal["passed", "skipped", "wrong", "raised"]
    error_name: str = ""  # the built-in base class of the exception that the submission raised
    cell_index: int = -1
    line: int = 0
    error_text: _Text = ""  # the exception's message, which may cite a rule of the sandbox; it is never shown
    # These are empty for a submission's hidden test.
    message: _Text = ""
    actual: _Text = ""
    expected: _Text = ""
