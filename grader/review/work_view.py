"""The automatic result and the code of one submission, as the page shows them beside an answer or a decision."""

from functools import cache

import jinja2

from grader.core.models import SubmissionResult
from grader.gradebook.grades import Grade
from grader.reports.filters import encode_page
from grader.reports.student_view import build_feedback
from grader.reports.templates import FILTERS
from grader.reports.truncation import truncate_result

_MAX_CHARACTERS = 16_000


@cache
def get_template(name: str) -> jinja2.Template:
    """Return one of the page's own templates, which a course cannot override."""
    loader = jinja2.PackageLoader("grader.review")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters.update(FILTERS)
    return environment.get_template(name)


def render_work(grade: Grade, result: SubmissionResult) -> str:
    feedback = build_feedback(grade, truncate_result(result, _MAX_CHARACTERS), _MAX_CHARACTERS)
    return encode_page(get_template("work.html").render(grade=grade, feedback=feedback)).decode()
