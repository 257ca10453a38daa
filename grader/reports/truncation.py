"""Truncation of an oversized result, so that its reports fit a size limit."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from grader.core.models import AnswerPart, ManualAnswer, SubmissionResult, TestResult
from grader.reports.filters import truncate_text


def truncate_result(result: SubmissionResult, max_characters: int) -> SubmissionResult:
    """Truncate each field of `result` to roughly `max_characters`, except `code`, which `render_listing` truncates."""
    if len(msgspec.json.encode(result)) <= max_characters:
        return result
    max_length = max(max_characters // 32, 40)
    max_items = max(max_characters // 2000, 1)
    return replace(
        result,
        reason=truncate_text(result.reason, max_length),
        hidden=_truncate_tests(result.hidden, max_length, detail_budget=max_items, picture_budget=2 * max_characters),
        public=_truncate_tests(result.public, max_length, detail_budget=max_items, picture_budget=4 * max_characters),
        skipped=_truncate_value(result.skipped[:max_items], max_length),
        findings=_truncate_value(result.findings[:max_items], max_length),
        counterexamples=tuple(
            replace(example, place=_truncate_value(example.place, max_length))
            for example in result.counterexamples[: 4 * max_items]
        ),
        candidates=_truncate_value(result.candidates[:max_items], max_length),
        files=_truncate_value(result.files[:max_items], max_length),
        flags=_truncate_value(result.flags[:max_items], 4 * max_length),
        answers=_truncate_answers(result.answers, text_budget=max_characters, image_budget=6 * max_characters),
    )


def _truncate_answers(
    answers: tuple[ManualAnswer, ...], *, text_budget: int, image_budget: int
) -> tuple[ManualAnswer, ...]:
    """Keep the first `text_budget` characters of text, and the images that fit intact in `image_budget`."""
    truncated_answers = []
    for answer in answers:
        parts = []
        for part in answer.parts:
            if part.kind != "image" and text_budget > 0:
                parts.append(AnswerPart(part.kind, truncate_text(part.content, text_budget)))
                text_budget -= len(part.content)
            elif part.kind == "image" and len(part.content) <= image_budget:
                parts.append(part)
                image_budget -= len(part.content)
        truncated_answers.append(replace(answer, parts=tuple(parts)))
    return tuple(truncated_answers)


def _truncate_tests(
    tests: tuple[TestResult, ...], max_length: int, *, detail_budget: int, picture_budget: int
) -> tuple[TestResult, ...]:
    """Keep every test, but only the first `detail_budget` failure details and `picture_budget` characters of SVG.

    A test's pictures are kept intact or omitted, never truncated.
    """
    truncated_tests = []
    for test in tests:
        detail = test.detail if detail_budget > 0 else None
        if detail:
            detail_budget -= 1
            picture_characters = sum(map(len, detail.pictures))
            pictures = detail.pictures if picture_characters <= picture_budget else ()
            if pictures:
                picture_budget -= picture_characters
            detail = replace(_truncate_value(detail, max_length), pictures=pictures)
        error = truncate_text(test.error, max_length)
        location = _truncate_value(test.place, max_length)
        truncated_tests.append(replace(test, detail=detail, error=error, place=location))
    return tuple(truncated_tests)


def _truncate_value(value: Any, max_length: int) -> Any:
    """Recursively truncate the strings and tuples in `value` to `max_length` characters or items."""
    if isinstance(value, str):
        return truncate_text(value, max_length)
    if isinstance(value, tuple):
        return tuple(_truncate_value(item, max_length) for item in value[:max_length])
    if isinstance(value, msgspec.Struct):
        fields = {name: _truncate_value(field_value, max_length) for name, field_value in asdict(value).items()}
        return type(value)(**fields)
    return value
