"""Builders of sample results, for tests of the gradebook and the reports."""

from msgspec.structs import replace

from grader.core.models import (
    Cell,
    FailureDetail,
    Finding,
    SourceLocation,
    SubmissionMetadata,
    SubmissionResult,
    TaskResult,
    TestResult,
)
from grader.gradebook.repository import Gradebook
from grader.reports.writer import ReportWriter

STAFF_ONLY_TEXT = "only-for-staff"
TASKS = ("counts", "accuracy", "precision", "recall", "specificity")
SVG_PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="240" height="120">'
    '<path d="M10 110V50H90V10H230" fill="none" stroke="teal" stroke-width="3"/></svg>'
)
FUNCTION_TEMPLATE = '''

def {}(y_true, y_pred):
    """A share of the cases.

    An undefined ratio is 0.0."""
    tp, fp, fn, tn = tally(np.asarray(y_true), np.asarray(y_pred))  # four counts
    return tp / (tp + fp) if tp + fp else 0.0
'''
HANDOUT = '"""Metrics."""\n\nimport numpy as np\n' + "".join(map(FUNCTION_TEMPLATE.format, TASKS))


def make_result(student_id="s001", failed_tasks=("recall",), exercise="metrics", **overrides):
    """Return a graded result with five tasks, in which `overrides` replaces fields.

    The handout passes the first task, so each of the other four is worth 2.5 of the maximum score of 10.
    """
    source = HANDOUT.replace("tp / (tp + fp) if tp + fp", "tp / (tp + fn) if tp + fn", 1)
    location = SourceLocation("metrics.py", 0, 35, "return tp / (tp + fp) if tp + fp else 0.0")

    def make_test_result(task, title, detail, *, can_fail):
        if can_fail and task in failed_tasks:
            return TestResult(task, title, "wrong", "Which cases belong in the `denominator`?", detail=detail)
        return TestResult(task, title, "passed")

    hidden_detail = FailureDetail(
        f"test_it[{STAFF_ONLY_TEXT}]", *[STAFF_ONLY_TEXT] * 6, (f"<svg>{STAFF_ONLY_TEXT}</svg>",)
    )
    public_detail = FailureDetail(
        "test_public", "", "recall([1, 1], [1, 0])", "1.0", "0.5", "", "debugging\n", (SVG_PICTURE,)
    )
    titles = ["It matches the definition."] * 3 + ["An undefined ratio is `0.0`.", "Lists work as well as arrays."]
    finding = Finding("recall-is-precision", "This is precision: it divides by `tp + fp`.", ("recall",), location)
    result = SubmissionResult(
        student_id,
        exercise,
        "graded",
        10.0,
        title="Classification metrics",
        tasks=tuple(
            TaskResult(task, 2, "wrong" if task in failed_tasks else "passed", given=task == "counts") for task in TASKS
        ),
        hidden=tuple(
            make_test_result(task, title, hidden_detail, can_fail=index in (1, 2))
            for task in TASKS
            for index, title in enumerate(titles)
        ),
        public=tuple(
            make_test_result(task, "The example in the README holds.", public_detail, can_fail=True) for task in TASKS
        ),
        findings=(finding,) if "recall" in failed_tasks else (),
        code=(Cell("metrics.py", 0, source),),
        handout=HANDOUT,
        confinement="landlock, seccomp",
    )
    return replace(result, **overrides)


def make_ungraded_result(student_id, status, **fields):
    return SubmissionResult(student_id, "metrics", status, 10.0, title="Classification metrics", **fields)


def publish_results(output_directory, *results, metadata=None, students=(), template_directory=None):
    """Store `results` and render the reports, as `grader grade` does. Return all grades."""
    with Gradebook.open(output_directory, create=True) as gradebook:
        if template_directory:
            gradebook.set_setting("templates", str(template_directory))
        gradebook.enroll_students(students)
        for result in results:
            gradebook.store_result(result, metadata or SubmissionMetadata(), "digest")
        return ReportWriter(gradebook).write_stale_reports()
