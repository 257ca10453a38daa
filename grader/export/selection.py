"""Selects the grade column to fill and the exercises to enter in it. It asks rather than guesses."""

import re
from collections.abc import Mapping, Sequence

from grader.core.errors import GraderError
from grader.gradebook.grades import Grade
from grader.lms.grade_columns import GradeColumn, find_grade_columns, parse_number, select_grade_column
from grader.lms.roster import GradeSheet
from grader.lms.table import normalize_text

ExerciseTitles = Mapping[str, str]  # by name, for each exercise in the gradebook


def select_column(
    sheet: GradeSheet, column_name: str | None, titles: ExerciseTitles, named_exercises: Sequence[str]
) -> GradeColumn:
    if len(named_exercises) > 1:
        return select_grade_column(sheet, column_name, [" ".join(named_exercises)])
    names = named_exercises or list(titles)
    return select_grade_column(sheet, column_name, [*names, *(titles[name] for name in names)])


def select_exercises(column: GradeColumn, titles: ExerciseTitles, named_at_grade: Sequence[str]) -> list[str]:
    """Return the exercises for `column` when `export` was given none."""
    named_by_column = _find_exercises_in_title(column, titles)
    if named_at_grade and set(named_by_column) <= set(named_at_grade):
        return list(named_at_grade)
    if not named_at_grade and len(candidates := named_by_column or list(titles)) == 1:
        return candidates
    raise GraderError(
        f"It is unclear which exercises belong under {column.heading!r}: the gradebook has {', '.join(titles)}. "
        "Name each one to include with --exercise."
    )


def check_column_is_intended(
    sheet: GradeSheet, column: GradeColumn, grades: Sequence[Grade], *, is_exercise_certain: bool
) -> None:
    """Raise GraderError if a column that the instructor did not name has grades and may be for other work."""
    filled_count = sum(parse_number(row.get_cell(column.index)) is not None for row, _ in sheet.student_rows)
    # With several columns and exercises, a title may name work from an earlier week that `submit` packed again.
    is_named = _find_exercises_in_title(column, {grade.exercise: grade.title for grade in grades}) and (
        is_exercise_certain or len(find_grade_columns(sheet)) == 1
    )
    # A Moodle worksheet is matched by participant number, and Blackboard's entries start with the column's title.
    is_same_assignment = any(
        grade.receipt.lms == sheet.lms and (sheet.lms == "moodle" or grade.receipt.entry.startswith(f"{column.title}_"))
        for grade in grades
    )
    if filled_count and not is_named and not is_same_assignment:
        raise GraderError(
            f"{sheet.table.path}: {column.heading!r} already has grades ({filled_count:,}), and may be for other work. "
            f'To replace them, add --column "{column.title}".'
        )


def _find_exercises_in_title(column: GradeColumn, titles: ExerciseTitles) -> list[str]:
    """Return the exercises whose name or title is the column's title, or else occurs in it as whole words."""
    column_words = _join_words(column.title)
    phrases = {name: {_join_words(name), _join_words(title or name)} for name, title in titles.items()}
    return [name for name in titles if column_words in phrases[name]] or [
        name for name in titles if any(phrase in column_words for phrase in phrases[name])
    ]


def _join_words(text: str) -> str:
    words = filter(None, map(normalize_text, re.split(r"[\s_/:-]+", text)))
    return f" {' '.join(words)} "
