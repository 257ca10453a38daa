"""The marking screen's reads and writes. Opening and marking an answer read only the rows of its own students."""

import secrets
from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from grader.core.errors import GraderError
from grader.core.file_io import compute_digest
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.grades import Grade
from grader.gradebook.manual_tasks import REMOVED, RubricItem, TaskDefinition, format_rubric_value
from grader.gradebook.mark_validation import find_replaced_adjustments, parse_signed_points, resolve_points
from grader.gradebook.repository import Gradebook
from grader.gradebook.task_marks import TaskMark
from grader.reports.rendering import render_markdown, render_parts
from grader.review.answer_groups import get_answer_digest, get_mark_state, group_answers
from grader.review.protocol import Author, ConflictError, Json, LongText, ShortText
from grader.review.work_view import render_work

_MAX_REUSABLE_COMMENTS = 200


class AnswerRequest(Struct, kw_only=True):
    exercise: str
    task: str
    students: list[str]
    tab: ShortText = ""  # identifies the browser tab
    author: ShortText = ""


class MarkRequest(AnswerRequest, kw_only=True):
    author: Author
    revision: str  # of the answer and the mark that the page showed
    points: ShortText | None = None  # None leaves the points and the items as they are
    items: tuple[str, ...] = ()
    comment: LongText | None = None
    replace: bool = False  # the marker has agreed to replace another's mark


class RubricRequest(Struct, kw_only=True):
    exercise: str
    task: str
    author: Author
    original: RubricItem | None = None  # the item as the page showed it; None adds an item
    points: ShortText = ""
    text: ShortText = ""
    remove: bool = False


def list_questions(gradebook: Gradebook, grades: Sequence[Grade]) -> list[Json]:
    """Return each question with its rubric, its reusable comments and the state of each group of answers."""
    questions = []
    for (exercise, task), groups in sorted(group_answers(grades).items(), key=lambda item: item[0][0]):
        definition = _get_definition(gradebook, exercise, task)
        item_counts: Counter[str] = Counter()
        for student_ids, mark in groups:
            item_counts.update({item.id: len(student_ids) for item in mark.rubric})
        comment_counts = Counter(mark.comment for _, mark in groups if mark.comment)
        questions.append(
            {
                "exercise": exercise,
                "task": task,
                "points": definition.points,
                "prompt": str(render_markdown(definition.prompt)),
                "rubric": definition.rubric,
                "itemCounts": item_counts,
                "comments": [comment for comment, _ in comment_counts.most_common(_MAX_REUSABLE_COMMENTS)],
                "groups": [
                    {"students": student_ids, "digest": get_answer_digest(mark), "state": get_mark_state(mark)}
                    for student_ids, mark in groups
                ],
            }
        )
    return questions


def describe_answer(gradebook: Gradebook, request: AnswerRequest) -> Json:
    """Return the group's answer and mark, and the code and automatic result of its first student."""
    members = _list_members(gradebook, request)
    grade, mark = members[0]
    result = gradebook.get_result(grade.student, grade.exercise)
    parts = next((answer.parts for answer in result.answers if answer.task == request.task), ())
    return {
        "answerState": mark.answer and mark.answer.state,
        "isWholeSubmission": not parts,
        "html": str(render_parts(parts or result.document)),
        "work": render_work(grade, result),
        "names": [grade.name or grade.student for grade, _ in members],
        "mark": _describe_mark(gradebook, members),
    }


def save_mark(gradebook: Gradebook, request: MarkRequest) -> Json:
    """Record the mark for each student of the group, or raise `ConflictError`."""
    with gradebook.lock_adjustments():
        members = _list_members(gradebook, request)
        item_ids = [item.id for item in _get_definition(gradebook, request.exercise, request.task).rubric]
        if not set(request.items) <= set(item_ids):
            raise GraderError("Another marker has removed that rubric item. Mark this answer again.")
        items = " ".join(item_id for item_id in item_ids if item_id in request.items)
        adjustments = []
        for grade, mark in members:
            create_adjustment = partial(
                Adjustment, student=grade.student, exercise=grade.exercise, task=mark.name, author=request.author
            )
            if request.points is not None:
                adjustment = create_adjustment("points", value=request.points.strip(), items=items)
                adjustments.append(resolve_points(adjustment, grade))
            if request.comment is not None and request.comment.strip() != mark.comment:
                adjustments.append(create_adjustment("task-comment", value=request.comment.strip()))
        current_mark = _describe_mark(gradebook, members)
        replaced_adjustments = find_replaced_adjustments(adjustments, gradebook.active_adjustments)
        if request.revision != current_mark["revision"] or (replaced_adjustments and not request.replace):
            raise ConflictError({"mark": current_mark})
        recorded_adjustments = gradebook.record_adjustments(adjustments)
        return {
            "mark": _describe_mark(gradebook, _list_members(gradebook, request)),
            "recorded": [adjustment.number for adjustment in recorded_adjustments],
        }


def save_rubric_item(gradebook: Gradebook, request: RubricRequest) -> Json:
    with gradebook.lock_adjustments():
        definition = _get_definition(gradebook, request.exercise, request.task)
        if request.original and request.original not in definition.rubric:
            raise GraderError("Another marker has just changed this rubric item. Read their version, then edit it.")
        text = " ".join(request.text.split())
        if not (text or request.remove):
            raise GraderError("The rubric item has no text. Describe what it rewards or deducts for.")
        value = (
            REMOVED
            if request.remove
            else format_rubric_value(parse_signed_points(request.points, definition.points), text)
        )
        item_id = request.original.id if request.original else secrets.token_hex(4)
        adjustment = Adjustment(
            "rubric", "", request.exercise, value, task=request.task, items=item_id, author=request.author
        )
        return {"id": item_id, "recorded": [item.number for item in gradebook.record_adjustments([adjustment])]}


def _get_definition(gradebook: Gradebook, exercise: str, task: str) -> TaskDefinition:
    for definition in gradebook.manual_tasks.get(exercise, ()):
        if definition.name == task:
            return definition
    raise GraderError(f"{exercise} no longer has the manual task {task!r}. Reload the page.")


def _list_members(gradebook: Gradebook, request: AnswerRequest) -> list[tuple[Grade, TaskMark]]:
    """Return the grade and the mark of each student of the group. `gradebook` is open for those students only."""
    members = [
        (grade, mark)
        for grade in gradebook.get_grades()
        for mark in grade.manual
        if (grade.exercise, mark.name) == (request.exercise, request.task)
    ]
    if not members or len(members) != len(set(request.students)):
        raise GraderError("This answer is no longer in the gradebook. Go to another answer.")
    if len({get_answer_digest(mark) for _, mark in members}) > 1:
        raise GraderError("These students' answers are no longer identical, after a regrade. Open the answer again.")
    return members


def _describe_mark(gradebook: Gradebook, members: Sequence[tuple[Grade, TaskMark]]) -> Json:
    """Return the group's mark. If its students were marked separately meanwhile, this is the latest mark."""
    records = [
        [
            gradebook.active_adjustments.get_latest(Adjustment(kind, grade.student, grade.exercise, "", task=mark.name))
            for kind in ("points", "task-comment")
        ]
        for grade, mark in members
    ]
    numbers = [[record.number if record else 0 for record in pair] for pair in records]
    latest_index = max(range(len(members)), key=lambda index: max(numbers[index]))
    (_, mark), (points_record, comment_record) = members[latest_index], records[latest_index]
    return {
        "state": get_mark_state(mark),
        "total": mark.points,
        "points": points_record.value if points_record else "",
        "items": [item.id for item in mark.rubric],
        "comment": mark.comment,
        "author": mark.author,
        "commentAuthor": comment_record.author if comment_record else "",
        "digest": get_answer_digest(mark),
        "isUniform": len({(mark.points, mark.rubric, mark.comment) for _, mark in members}) == 1,
        "revision": compute_digest(ascii((get_answer_digest(mark), numbers)).encode(), length=16),
    }
