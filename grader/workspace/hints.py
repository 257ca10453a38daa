"""Selects and formats the next hint."""

from collections.abc import Mapping

from grader.workspace.check_report import CheckReport, MatchedMistake
from grader.workspace.formatting import OutputLine, format_first_failure


def get_next_hint(report: CheckReport, hint_levels: Mapping[str, int]) -> tuple[list[OutputLine], dict[str, int]]:
    """Return one mistake's hints up to and including the next level, and an updated copy of `hint_levels`.

    `hint_levels` maps the key of a `MatchedMistake` to the number of its hints already displayed or skipped.
    """
    mistakes = [
        mistake
        for mistake in report.hint_evidence.mistakes
        if _count_skipped_hints(report, mistake) < len(mistake.hints)
    ]
    if report.blocking_statement or not mistakes:
        return _format_known_facts(report), dict(hint_levels)

    pending_mistakes = [mistake for mistake in mistakes if hint_levels.get(mistake.key, 0) < len(mistake.hints)]
    mistake = (pending_mistakes or mistakes)[0]
    skipped_count = _count_skipped_hints(report, mistake)
    level = min(max(hint_levels.get(mistake.key, 0), skipped_count) + 1, len(mistake.hints))
    hints = mistake.hints[skipped_count:level]

    subject = report.first_failure.task if report.first_failure else "a bug that no public check shows"
    if mistake.function not in ("", subject, report.failed_function):
        subject += f", in `{mistake.function}`"
    lines = [OutputLine("title", f"Hint {len(hints)} of {len(mistake.hints) - skipped_count} for {subject}")]
    if mistake.is_edited:
        lines.append(OutputLine("muted", "On the public checks, your code gives the same results as a known mistake."))
    for number, hint in enumerate(hints, 1):
        lines.append(OutputLine("hint" if number == len(hints) else "muted", hint, f"{number}."))
    if level < len(mistake.hints):
        footer = "Try that first. Ask again for a plainer hint."
    elif any(other is not mistake for other in pending_mistakes):
        footer = "There may be another bug here. Ask again for its hints."
    else:
        lines += _format_rules(report)
        footer = "That was the last hint. Work the README's example by hand, and print your values beside it."
    return [*lines, OutputLine(), OutputLine("muted", footer)], {**hint_levels, mistake.key: level}


def _count_skipped_hints(report: CheckReport, mistake: MatchedMistake) -> int:
    """Return 1 if the first hint only names the function that `check` has just named, and otherwise 0."""
    function = report.failed_function
    return int(mistake.hints[:1] in [(f"Look {words} `{function}`.",) for words in ("at", "in", "at the code for")])


def _format_rules(report: CheckReport) -> list[OutputLine]:
    return [OutputLine("plain", rule, "README") for rule in report.readme_rules]


def _format_known_facts(report: CheckReport) -> list[OutputLine]:
    """Format the hint for a failure that matches no known mistake: the call, the README's rule and what has changed."""
    if report.is_passing:
        return [
            OutputLine("success", "No public check fails. Compare each function with the README before you submit.")
        ]
    if report.blocking_statement:
        return [
            *format_first_failure(report),
            OutputLine(),
            OutputLine("hint", "Python cannot run that line, so start there."),
        ]
    hint = "Work that call by hand, and print your values beside it."
    if functions := " and ".join(f"`{function}`" for function in report.hint_evidence.changed_functions):
        hint = f"The way in which {functions} failed in the handout is gone, and this is a different failure. {hint}"
    elif not report.is_unmodified:
        hint = f"No stored hint fits your code. If this check passed before, look at what you last changed. {hint}"
    return [*format_first_failure(report), *_format_rules(report), OutputLine(), OutputLine("hint", hint)]
