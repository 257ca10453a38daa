"""Formats a `CheckReport` as styled lines, which both the terminal and the notebook display."""

from collections.abc import Iterator
from typing import Literal

from grader.core.models import Finding, FrozenStruct, SkippedStatement, SourceLocation, TestResult
from grader.workspace.check_report import KERNEL_FILENAME, CheckReport

LineStyle = Literal["plain", "title", "success", "error", "warning", "hint", "muted", "code", "image"]

_PROGRESS_BAR_WIDTH = 24
_MAX_STDOUT_LINES = 12
_MAX_STDOUT_LINE_LENGTH = 300
_MAX_WARNINGS = 3
_VERDICT_MESSAGES = {
    "timeout": "It took too long. Look for a loop that never ends.",
    "memory": "It used too much memory. Look for something that keeps growing, or for shapes that broadcast.",
    "not-run": "This check could not be run. Is test_public.py as it was handed out?",
}


class OutputLine(FrozenStruct, frozen=True):
    style: LineStyle = "plain"
    text: str = ""
    label: str = ""  # if set, the line is a table row and this is its first column

    @property
    def label_width(self) -> int:
        return 10 if self.label.isalpha() else 4  # a label is a word or a hint level

    def __str__(self) -> str:
        prefix = f"  {self.label:<{self.label_width}}" if self.label else ""
        return prefix + self.text.replace("\n", "\n" + " " * len(prefix))


def format_summary(report: CheckReport, hint_command: str) -> list[OutputLine]:
    """Format the progress bar, the first failure and the warnings. Suggest `hint_command` unless it is empty."""
    lines = [OutputLine("title", f"{report.title} ({report.filename})")]
    if report.task_count and not report.blocking_statement:
        lines.append(_format_progress_bar(report))
    lines += [OutputLine(), *(format_first_failure(report) or [_format_passing_status(report)])]
    if warnings := list_warnings(report):
        lines += [OutputLine(), *(OutputLine("warning", f"Note: {warning}") for warning in warnings[:_MAX_WARNINGS])]
    if footer := _format_footer(report, hint_command):
        lines += [OutputLine(), *footer]
    return lines


def format_first_failure(report: CheckReport) -> list[OutputLine]:
    """Format the blocking statement, or else the first failed test. Return no lines if there is neither."""
    location = report.failure_location
    if report.blocking_statement:
        lines = [
            OutputLine("error", "Fix this first: Python cannot run this line"),
            OutputLine("code", _format_error(report.blocking_statement), "Error"),
            _format_location_row(report.blocking_statement.place),
        ]
    elif report.first_failure:
        lines = [
            OutputLine("error", f"Fix this first: {report.first_failure.task}"),
            *_iter_failure_rows(report.first_failure, location),
        ]
        if report.same_location_tasks:
            lines.append(OutputLine("plain", f"The same line stops {', '.join(report.same_location_tasks)}.", "Also"))
    else:
        return []
    return lines + [
        OutputLine("hint", _format_finding(finding, location), "Why") for finding in report.primary_findings
    ]


def list_warnings(report: CheckReport, *, include_all: bool = False) -> list[str]:
    """Return the problems other than the first failure that may reduce the score.

    By default, a finding about a task is omitted until that task is the first failure, and other findings and missing
    names are omitted until all tests pass. With `include_all`, nothing is omitted, not even the primary findings.
    """
    if include_all:
        findings = [*report.primary_findings, *report.other_findings]
    else:
        findings = [finding for finding in report.other_findings if not finding.tasks and report.is_passing]
    finding_locations = {finding.place for finding in findings}
    skipped_statements = report.skipped_statements
    if include_all and report.blocking_statement:
        skipped_statements = (report.blocking_statement, *skipped_statements)
    missing_names = report.missing_names if include_all or report.is_passing else ()
    return [
        *report.warnings,
        *(f"`{name}` is not defined. Keep the names that the handout uses." for name in missing_names),
        *(_format_finding(finding) for finding in findings),
        *(
            f"{_format_location(skipped.place)} is left out. {_format_error(skipped)}"
            for skipped in skipped_statements
            if skipped.place not in finding_locations
        ),
    ]


def _format_progress_bar(report: CheckReport) -> OutputLine:
    filled_width = _PROGRESS_BAR_WIDTH * report.passed_count // report.task_count
    bar = ("#" * filled_width).ljust(_PROGRESS_BAR_WIDTH, "-")
    text = f"[{bar}] {report.passed_count} of {report.task_count} tasks pass"
    return OutputLine("success" if report.is_passing else "plain", text)


def _format_passing_status(report: CheckReport) -> OutputLine:
    if report.is_unmodified:
        return OutputLine(
            "warning", "You have not changed this exercise yet. No public check shows its bugs: see the README."
        )
    if not report.task_count:
        return OutputLine(
            "success", "Your code loads. This exercise has no public checks, so try it on examples of your own."
        )
    return OutputLine(
        "success", "All the public checks pass. Marks come from hidden ones, so mind the README's edge cases."
    )


def _format_footer(report: CheckReport, hint_command: str) -> list[OutputLine]:
    if not report.first_failure or report.blocking_statement:
        return []
    lines = []
    if remaining_tasks := ", ".join(task for task in report.failed_tasks[1:] if task not in report.same_location_tasks):
        lines.append(OutputLine("muted", f"After that: {remaining_tasks}."))
    if hint_command:
        lines.append(OutputLine("muted", f"Stuck? Run `{hint_command}`."))
    return lines


def _iter_failure_rows(test: TestResult, location: SourceLocation | None) -> Iterator[OutputLine]:
    yield OutputLine("plain", test.title, "Check")
    detail = test.detail
    message = _VERDICT_MESSAGES.get(test.verdict) or (detail.message if detail else "")
    if detail:
        for label, text in (("Call", detail.call), ("Got", detail.got), ("Expected", detail.expected)):
            if text:
                yield OutputLine("code", text, label)
    for text in filter(None, (detail.difference if detail else "", message)):
        yield OutputLine("plain", text, "Error" if test.verdict == "raised" else "Problem")
    if location:
        yield _format_location_row(location)
    if detail and (stdout := detail.printed.rstrip()):
        yield OutputLine("code", _truncate_stdout(stdout), "Printed")
    if test.hint:
        yield OutputLine("hint", test.hint, "Hint")


def _truncate_stdout(stdout: str) -> str:
    lines = stdout.split("\n")
    truncated_lines = [line[:_MAX_STDOUT_LINE_LENGTH] for line in lines[:_MAX_STDOUT_LINES]]
    if len(lines) > _MAX_STDOUT_LINES:
        truncated_lines.append(f"(and {len(lines) - _MAX_STDOUT_LINES} more lines)")
    return "\n".join(truncated_lines)


def _format_location_row(location: SourceLocation) -> OutputLine:
    return OutputLine("code", f"{_format_location(location)}\n{location.text}", "Where")


def _format_location(location: SourceLocation) -> str:
    return f"cell [{location.cell}], line {location.line}" if location.file == KERNEL_FILENAME else str(location)


def _format_error(skipped: SkippedStatement) -> str:
    return f"{skipped.error}: {skipped.message}".removesuffix(": ")


def _format_finding(finding: Finding, displayed_location: SourceLocation | None = None) -> str:
    """Return the finding's message, followed by its location unless that is `displayed_location`."""
    if finding.place and finding.place != displayed_location:
        return f"{finding.message} ({_format_location(finding.place)})"
    return finding.message
