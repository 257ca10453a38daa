"""The records that grading produces, which the gradebook stores and the templates render.

Two sets of names here are public: each `field(name=...)` is a key in stored gradebooks, and each attribute is available
to courses' own templates. `tests/public_names.toml` pins both.
"""

from typing import Literal

from msgspec import Struct, field

Verdict = Literal["passed", "wrong", "raised", "timeout", "memory", "crashed", "missing", "not-run"]
# Only a grade can be "unmarked": its automatic tasks are graded, and a manual task awaits a marker.
Status = Literal["graded", "missing", "unreadable", "needs-review", "error", "unmarked"]
# Empty unless the verdict is less certain than usual. "in-process": the submission could have forged it. "isolated":
# it may differ from plain pytest's. "disputed": the test failed in isolation, and passed in-process.
Execution = Literal["", "in-process", "isolated", "disputed"]
AnswerState = Literal["answered", "untouched", "not-found"]

LIMIT_VERDICTS: tuple[Verdict, ...] = ("timeout", "memory", "crashed")  # the test was aborted before it finished


class FrozenStruct(Struct, frozen=True, omit_defaults=True):
    """An immutable record. Its JSON omits default values, and decoding ignores unknown keys."""


class Student(FrozenStruct, frozen=True):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()  # other ids of the student in a roster or an LMS


class SubmissionMetadata(FrozenStruct, frozen=True):
    """What an LMS download says about a submission."""

    entry: str = field(name="entry", default="")  # its name in the download; Canvas and Moodle match feedback by it
    lms: Literal["", "canvas", "moodle", "blackboard", "brightspace"] = field(name="lms", default="")
    submitted: str = field(name="submitted", default="")  # ISO 8601, if the LMS gives a time
    late: bool = field(name="late", default=False)  # the LMS's own flag
    attempt: str = field(name="attempt", default="")  # which attempt was graded, such as "attempt 2 of 2"
    extension: str = field(name="extension", default="")  # ISO 8601 deadline that the LMS granted to this student
    draft: bool = field(name="draft", default=False)  # the LMS has the files, but the student has not submitted them


class Cell(FrozenStruct, frozen=True):
    """A notebook cell, or a whole script."""

    file: str = field(name="file")
    number: int = field(name="number")  # 1-based position among all cells of a notebook; 0 for a script
    text: str = field(name="text")


class SourceLocation(FrozenStruct, frozen=True):
    """A line of a submission."""

    file: str = field(name="file")
    cell: int = field(name="cell")
    line: int = field(name="line")
    text: str = field(name="text")

    def __str__(self) -> str:
        return f"{self.file}, cell {self.cell}, line {self.line}" if self.cell else f"{self.file}, line {self.line}"


class SkippedStatement(FrozenStruct, frozen=True):
    """A top-level statement that failed to parse or run. It received no hidden input, so students may see all of it."""

    place: SourceLocation = field(name="place")
    error: str = field(name="error")  # such as "SyntaxError" or "timeout"
    message: str = field(name="message")
    defines: tuple[str, ...] = field(name="defines", default=())  # the names that it would have bound
    tasks: tuple[str, ...] = field(name="tasks", default=())  # the failed tasks that depend on it


class FailureDetail(FrozenStruct, frozen=True):
    """Why a test failed. For a hidden test, only staff may see it."""

    id: str = field(name="id")  # pytest's name for the test, with its parameters
    message: str = field(name="message", default="")
    call: str = field(name="call", default="")
    got: str = field(name="got", default="")  # the actual value
    expected: str = field(name="expected", default="")
    difference: str = field(name="difference", default="")  # for arrays: the shapes, or the first unequal element
    printed: str = field(name="printed", default="")
    pictures: tuple[str, ...] = field(name="pictures", default=())  # SVG documents


class TestResult(FrozenStruct, frozen=True):
    """The result of one test. Students may see every field except a hidden test's `detail`.

    Of a task's hidden tests, only the first that raised has `error` and `place`.
    """

    task: str = field(name="task")
    title: str = field(name="title")
    verdict: Verdict = field(name="verdict")
    hint: str = field(name="hint", default="")
    error: str = field(name="error", default="")  # the name of a built-in exception type
    place: SourceLocation | None = field(name="place", default=None)  # where `error` was raised
    detail: FailureDetail | None = field(name="detail", default=None)
    execution: Execution = field(name="execution", default="")


class TaskResult(FrozenStruct, frozen=True):
    name: str = field(name="name")
    points: float = field(name="points")
    verdict: Verdict = field(name="verdict")
    given: bool = field(name="given", default=False)  # whether the student's unmodified handout passes it
    execution: Execution = field(name="execution", default="")


class Finding(FrozenStruct, frozen=True):
    """A recognized mistake. Students may see all of it."""

    label: str = field(name="label")
    message: str = field(name="message")
    tasks: tuple[str, ...] = field(name="tasks", default=())
    place: SourceLocation | None = field(name="place", default=None)


class Counterexample(FrozenStruct, frozen=True):
    """A small call on which the submission and the solution differ. Students may see all of it."""

    task: str = field(name="task")
    call: str = field(name="call")  # a Python expression in the submission's namespace, with `np` and `pd`
    expected: str = field(name="expected")  # a value as Python source, or an exception's class
    actual: str = field(name="actual")  # a value as Python source, or an exception's class and message
    raised: bool = field(name="raised", default=False)  # `actual` is an exception
    should_raise: bool = field(name="should_raise", default=False)  # `expected` is an exception
    note: str = field(name="note", default="")  # explains a call that is more than a function and its arguments
    place: SourceLocation | None = field(name="place", default=None)  # where the submission raised


class FailureSignature(FrozenStruct, frozen=True):
    """Identifies how a task that has no finding fails. Only staff may see it."""

    task: str = field(name="task")
    id: str = field(name="id")  # equal for submissions with the same failures and the same counterexample
    function: str = field(name="function", default="")  # the function or class whose calls fail, if that is known


class Decision(FrozenStruct, frozen=True):
    """A mark that a restriction or a choice of the grader lowered. Only staff may see it."""

    cause: str = field(name="cause")  # such as "refused-import" or "file-choice"
    message: str = field(name="message")  # with the remedy; equal for all students who share the cause
    tasks: tuple[str, ...] = field(name="tasks", default=())
    setting: str = field(name="setting", default="")  # the line of exercise.toml that lifts it, with a dotted key
    file: str = field(name="file", default="")  # the argument of `grader adjust --file` that raises the mark


class AnswerPart(FrozenStruct, frozen=True):
    """A piece of a student's answer. Its content is untrusted, except that of a "note", which the grader wrote."""

    kind: Literal["markdown", "code", "output", "html", "image", "note"] = field(name="kind")
    content: str = field(name="content")  # for an image, a base64 data URL


class ManualAnswer(FrozenStruct, frozen=True):
    """A student's answer to a manual task."""

    task: str = field(name="task")
    state: AnswerState = field(name="state")
    digest: str = field(name="digest", default="")  # equal for identical answers; empty if it is untouched
    parts: tuple[AnswerPart, ...] = field(name="parts", default=())  # if empty, a marker reads the result's `document`


class SubmissionResult(FrozenStruct, frozen=True):
    """The result of one student on one exercise, before adjustments."""

    student: str = field(name="student")
    exercise: str = field(name="exercise")
    status: Status = field(name="status")
    max_score: float = field(name="max_score")
    reason: str = field(name="reason", default="")  # why it was not graded; students may see it
    title: str = field(name="title", default="")
    tasks: tuple[TaskResult, ...] = field(name="tasks", default=())
    hidden: tuple[TestResult, ...] = field(name="hidden", default=())
    public: tuple[TestResult, ...] = field(name="public", default=())
    skipped: tuple[SkippedStatement, ...] = field(name="skipped", default=())
    findings: tuple[Finding, ...] = field(name="findings", default=())
    code: tuple[Cell, ...] = field(name="code", default=())
    handout: str = field(name="handout", default="")  # the script that this student received
    confinement: str = field(name="confinement", default="")
    candidates: tuple[str, ...] = field(name="candidates", default=())  # files that staff must choose between
    flags: tuple[str, ...] = field(name="flags", default=())  # staff only: evidence of copying, or a traceback
    handout_version: int = field(name="handout_version", default=0)  # 1-based; 0 unless `build` wrote several
    answers: tuple[ManualAnswer, ...] = field(name="answers", default=())
    document: tuple[AnswerPart, ...] = field(name="document", default=())  # the whole submission, if a marker needs it
    decisions: tuple[Decision, ...] = field(name="decisions", default=())
    files: tuple[str, ...] = field(name="files", default=())  # every path that `grader adjust --file` accepts
    from_scratch: bool = field(name="from_scratch", default=False)  # the handout had nothing to repair
    counterexamples: tuple[Counterexample, ...] = field(name="counterexamples", default=())  # at most one per task
    failure_signatures: tuple[FailureSignature, ...] = field(name="failure_signatures", default=())
