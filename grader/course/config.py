"""The schemas of `exercise.toml` and `course.toml`, and their reader."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

from grader.core.errors import GraderError

BugKind = Literal["update", "logic", "concept"]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
Difficulty = Literal[1, 2, 3]
BugLabel = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9._-]*$")]

DEFAULT_TIMEOUT_SECONDS = 2.0
DEFAULT_LOAD_TIMEOUT_SECONDS = 20.0


class TomlTable(Struct, frozen=True, forbid_unknown_fields=True):
    """Base class for the schema of a TOML table. An unknown key is an error."""


class ResourceLimits(TomlTable, frozen=True):
    # CPU time per test. If it is not set, it grows from DEFAULT_TIMEOUT_SECONDS with the solution's time.
    explicit_timeout_seconds: Seconds | UnsetType = field(name="seconds", default=UNSET)
    memory_mb: Annotated[int, Meta(ge=16, le=1_000_000)] = field(name="memory_mb", default=512)
    # CPU time for each top-level statement. If it is not set, it also grows with the solution's time.
    load_timeout_seconds: Seconds | UnsetType = field(name="load_seconds", default=UNSET)

    @property
    def timeout_seconds(self) -> float:
        return self.explicit_timeout_seconds or DEFAULT_TIMEOUT_SECONDS

    def fill_defaults(self) -> "ResourceLimits":
        """Return the limits as a manifest stores them."""
        return msgspec.structs.replace(self, explicit_timeout_seconds=self.timeout_seconds)


class DeclaredBug(TomlTable, frozen=True):
    """A bug that the author declares: in `function`, the text `old` is replaced with `new`."""

    label: BugLabel = field(name="label")
    old: Annotated[str, Meta(min_length=1)] = field(name="old")
    new: str = field(name="new")
    # in the order shown: where to look, what to consider, what is wrong
    hints: Annotated[tuple[str, ...], Meta(min_length=1)] = field(name="hints")
    function: str = field(name="function", default="")  # `name` or `Class.method`; the whole file if empty
    kind: BugKind = field(name="kind", default="concept")
    difficulty: Difficulty = field(name="difficulty", default=2)
    explanation: str = field(name="explanation", default="")


class RubricEntry(TomlTable, frozen=True):
    points: Annotated[float, Meta(ge=-1e6, le=1e6)] = field(name="points")  # negative for a deduction
    text: Annotated[str, Meta(pattern=r"\S", max_length=1_000)] = field(name="text")


class CellLocator(TomlTable, frozen=True):
    """Identifies an answer cell that the handout already has, such as one that nbgrader or otter released."""

    id: str = field(name="id", default="")  # nbgrader's `grade_id`, or else the cell's own `id`
    placeholder: str = field(name="placeholder", default="")  # the cell's source as it was handed out
    # the sources of the nearest cells around it that students do not edit; they locate it if the id was dropped
    preceding_source: str = field(name="after", default="")
    following_source: str = field(name="before", default="")


class ManualTask(TomlTable, frozen=True):
    """A task that staff mark by hand."""

    name: Annotated[str, Meta(pattern=r"^\w[\w.-]*\Z", max_length=100)] = field(name="name")
    points: Annotated[float, Meta(ge=0, le=1e6)] = field(name="points")
    prompt: Annotated[str, Meta(pattern=r"\S", max_length=20_000)] = field(name="prompt")
    rubric: tuple[RubricEntry, ...] = field(name="rubric", default=())
    # "text" has a Markdown answer cell and "plot" has a code cell. "code" is about the submitted code itself.
    kind: Literal["text", "plot", "code"] = field(name="kind", default="text")
    function: str = field(name="function", default="")  # for "code": the one function or class to mark
    cell: CellLocator | None = field(name="cell", default=None)  # if set, the handout gets no new answer cell

    def __post_init__(self) -> None:
        if self.function and (self.kind != "code" or self.cell):
            raise ValueError(f'The manual task `{self.name}` has `function`, which needs kind = "code" and no `cell`')


class ExerciseConfig(TomlTable, frozen=True):
    title: str = field(name="title", default="")
    order: int = field(name="order", default=1000)
    max_score: Annotated[float, Meta(gt=0, le=1e9)] | None = field(name="max_score", default=None)
    # whether the tasks that the handout already passes are left out of the score
    subtracts_handout: bool = field(name="subtract_handout", default=True)
    imports: tuple[str, ...] = field(name="imports", default=())
    # whether tests that the solution passes only in the submission's process may be graded there
    allow_in_process: bool = field(name="allow_in_process", default=False)
    # whether feedback shows a small call on which the submission and the solution differ
    shows_counterexamples: bool = field(name="counterexamples", default=True)
    limits: ResourceLimits = field(name="limits", default=ResourceLimits())
    # labels of the bugs that `grader build` applies to the handout
    handout_bug_labels: tuple[str, ...] = field(name="handout", default=())
    # functions that are handed out as stubs for students to implement
    stub_functions: tuple[str, ...] = field(name="blank", default=())
    # functions that other functions call, so that a bug in one may mask other bugs
    dependency_functions: tuple[str, ...] = field(name="in_order", default=())
    bugs: tuple[DeclaredBug, ...] = field(name="bugs", default=())
    # labels of mutations that do not change behavior, each mapped to the reason
    harmless_bugs: dict[str, str] = field(name="harmless", default_factory=dict)
    manual_tasks: tuple[ManualTask, ...] = field(name="manual", default=())

    def __post_init__(self) -> None:
        names = [task.name.casefold() for task in self.manual_tasks]
        if duplicate_names := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Two manual tasks have the `name` {duplicate_names[0]!r}")


class CourseConfig(TomlTable, frozen=True):
    # the wheel or git URL from which a notebook installs Mendlab
    install_source: str = field(name="install", default="")


TableT = TypeVar("TableT", bound=TomlTable)
_VALID_KEYS = sorted(
    {
        key
        for schema in (ResourceLimits, DeclaredBug, RubricEntry, CellLocator, ManualTask, ExerciseConfig, CourseConfig)
        for key in schema.__struct_encode_fields__
    }
)


def read_config(path: Path, schema: type[TableT]) -> TableT:
    """Read the TOML file `path` and validate it against `schema`. Return the defaults if the file does not exist."""
    if not path.exists():
        return schema()
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), schema)
    except UnicodeDecodeError as error:
        raise GraderError(f"{path} is not valid UTF-8: {error}. Save the file with UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise GraderError(f"{path} is not valid TOML: {error}. Fix the syntax at that position.") from None
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")  # msgspec prefixes the path of a key with `$.`
        raise GraderError(f"{path}: {cause}. {_suggest_fix(str(error))}") from None


def _suggest_fix(error_message: str) -> str:
    """Return a sentence that says how to fix the msgspec validation error with this message."""
    if match := re.search(r"unknown field `(.*?)`", error_message):
        unknown_key = match[1]
        similar_keys = difflib.get_close_matches(unknown_key, _VALID_KEYS, n=1)
        if similar_keys == [unknown_key]:
            return "That key belongs in another table; top-level keys go above the first [table] header."
        return f"Did you mean `{similar_keys[0]}`?" if similar_keys else "Remove that key."
    if "missing required" in error_message:
        return "Add that key."
    if "manual task" in error_message:
        return "Correct that [[manual]] table."
    if re.search(r"manual\[\d+\]\.name`", error_message):
        return "Use letters, digits, `_`, `.` and `-`, as in explain-roc."
    if re.search(r"manual\[\d+\]\.kind`", error_message):
        return "Use text, plot or code."
    if "kind`" in error_message:
        return "Use update, logic or concept."
    if "difficulty`" in error_message:
        return "Use 1, 2 or 3."
    return "Set that key to a value of the expected type and range."
