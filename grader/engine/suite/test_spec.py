"""The description of one test, and how it is read from the test's marker and docstring."""

import inspect
import math
import re
from pathlib import Path
from typing import Any

import pytest
from msgspec import field

from grader.core.errors import GraderError
from grader.core.models import FrozenStruct


class TestSpec(FrozenStruct, frozen=True):
    """A test, and how the solution behaved in it."""

    key: str = field(name="key")  # such as "test_hidden.py::test_mean#2"
    public: bool = field(name="public")
    task: str = field(name="task")
    title: str = field(name="title")
    points: float | None = field(name="points", default=None)
    hint: str = field(name="hint", default="")
    mutates_arguments: bool = field(name="changes", default=False)
    raises_stop_iteration: bool = field(name="stops", default=False)
    # By call label: one digit of `classify_empty_result` for each result, or a single digit if all are equal.
    empty_result_levels: dict[str, str] = field(name="emptiness", default_factory=dict)
    is_in_process_only: bool = field(name="in_process", default=False)  # the solution passes it only in-process
    # Set if the default limit grew with the solution's time.
    timeout_seconds: float | None = field(name="seconds", default=None)

    @property
    def name(self) -> str:
        """The name of the test function."""
        return self.key.rpartition("::")[2].partition("#")[0]


def create_spec(key: str, item: pytest.Function, file: Path, *, is_public: bool) -> TestSpec:
    marker = item.get_closest_marker("task")
    location = f"{file}, {item.originalname}"
    args, kwargs = (marker.args, marker.kwargs) if marker else ((".".join(get_qualified_name(item)),), {})
    try:
        task, points, hint = _bind_task_arguments(*args, **kwargs)
    except TypeError:
        example = '@pytest.mark.task("name", points=2, hint="...")'
        raise GraderError(f"{location}: write the marker as `{example}`.") from None
    if not isinstance(task, str) or not task or not isinstance(hint, str):
        raise GraderError(
            f"{location}: a task's `name` must be a non-empty string and its `hint` a string, not {task!r} and "
            f"{hint!r}."
        )
    if points is not None and not (isinstance(points, int | float) and 0 <= points < math.inf):
        raise GraderError(f"{location}: `points` must be a number that is 0 or more, not {points!r}.")
    docstring_summary = " ".join((inspect.getdoc(item.function) or "").split("\n\n")[0].split())
    default_title = re.sub(r"^test_?", "", item.originalname).replace("_", " ").capitalize()
    return TestSpec(key, is_public, task, docstring_summary or default_title or task, points, hint)


def get_qualified_name(item: pytest.Function) -> list[str]:
    """Return the names of a test's classes and of its function, without parameters."""
    return [*(node.name for node in item.listchain() if isinstance(node, pytest.Class)), item.originalname]


def _bind_task_arguments(name: Any, points: Any = None, hint: Any = "") -> tuple[Any, Any, Any]:
    return name, points, hint
