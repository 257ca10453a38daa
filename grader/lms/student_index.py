"""Looks up the students of a download in a roster or a grade sheet. An ambiguous match is always an error."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable

from grader.core.models import Student
from grader.lms.roster import get_group_name, list_personal_aliases
from grader.lms.table import normalize_text

_MAX_LISTED_MATCHES = 5
_MOODLE_REMOVED_CHARACTERS = re.compile(r"""[\x00-\x1f&<>"`|':\\/]""")


class StudentNotFoundError(Exception):
    """A lookup found no matching student, or the match is ambiguous.

    The message is a sentence fragment that follows the student's name, such as "matches nobody".
    """


def format_student(student: Student) -> str:
    return f"{student.name} ({student.id})" if student.name else student.id


class StudentIndex:
    """An index of students by id, alias, group and name."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._by_id = {student.id: student for student in students}
        self._by_alias: dict[str, list[Student]] = defaultdict(list)
        self._by_group: dict[str, list[Student]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Student]] = defaultdict(list)
        for student in self._by_id.values():
            for alias in {alias.casefold() for alias in (student.id, *list_personal_aliases(student))}:
                self._by_alias[alias].append(student)
            if group_name := get_group_name(student):
                for key in {" ".join(name.split()) for name in (group_name, _convert_to_entry_name(group_name))}:
                    self._by_group[key].append(student)
            if student.name:
                self._by_name[_tokenize_name(student.name)].append(student)

    def __contains__(self, id_or_alias: str) -> bool:
        return id_or_alias.casefold() in self._by_alias

    def find_students(self, student: Student, lms: str) -> list[Student]:
        """Return the one indexed student who matches `student` from an `lms` download, or a Moodle group's members.

        Raises StudentNotFoundError if there is no match or the match is ambiguous.
        """
        matches = self._find_by_id_or_alias(student.id)
        if lms == "moodle" and student.name:
            # A group id can collide with a participant id, so the name must confirm a match by id.
            tokens = set(_tokenize_name(student.name))
            group_members = self._by_group.get(" ".join(student.name.split()))
            if group_members and not any(tokens == set(_tokenize_name(match.name)) for match in matches):
                if len(group_names := sorted(set(map(get_group_name, group_members)))) > 1:
                    raise StudentNotFoundError(f"could be the group {' or '.join(map(repr, group_names))}")
                return group_members
            if len(matches) == 1 and not matches[0].name and get_group_name(matches[0]):
                raise StudentNotFoundError("matches no group")
            if len(matches) == 1 and matches[0].name and tokens.isdisjoint(_tokenize_name(matches[0].name)):
                raise StudentNotFoundError(f"has the number of {format_student(matches[0])} but another name")
        if lms == "brightspace" and not student.aliases:
            # Brightspace downloads and grade sheets have no id in common.
            name_tokens = _tokenize_name(student.name)
            matches = [match for match in matches if _tokenize_name(match.name) in ((), name_tokens)]
            matches = matches or self._by_name.get(name_tokens, [])
        elif not matches:
            aliases = list_personal_aliases(student)
            matches = list(dict.fromkeys(match for alias in aliases for match in self._find_by_id_or_alias(alias)))
        if len(matches) > 1:
            raise StudentNotFoundError(f"could be {' or '.join(map(format_student, matches[:_MAX_LISTED_MATCHES]))}")
        if not matches:
            raise StudentNotFoundError("matches nobody")
        return matches

    def _find_by_id_or_alias(self, id_or_alias: str) -> list[Student]:
        if id_or_alias in self._by_id:
            return [self._by_id[id_or_alias]]
        return self._by_alias.get(id_or_alias.casefold(), [])


def _convert_to_entry_name(name: str) -> str:
    """Return a name from a Moodle worksheet as Moodle writes it in a download: `A_B & C` becomes `A B amp; C`."""
    return _MOODLE_REMOVED_CHARACTERS.sub("", html.escape(name, quote=False).replace("_", " "))


def _tokenize_name(name: str) -> tuple[str, ...]:
    """Split `name` into normalized words, first name first, so that `One, Student` equals `Student One`."""
    last_name, _, first_name = name.partition(",")
    return tuple(filter(None, map(normalize_text, re.split(r"[\s_-]+", f"{first_name} {last_name}"))))
