"""The text that a handout puts around the answer to a manual task. Editors drop metadata, so this text locates it."""

import re

from grader.core.file_io import compute_digest
from grader.course.config import ManualTask

TEXT_PLACEHOLDER = "Write your answer here."
PLOT_PLACEHOLDER = "Write the code for your plot here, and run it before you save."
END_OF_QUESTION = "End of the question"
END_OF_QUESTIONS = "End of the questions. Save your work before you submit it."

# Both allow any decoration before the words, because an export to a script turns Markdown cells into comments.
QUESTION_HEADING = re.compile(r"[\W_]{0,20}Question `(?P<name>[\w.-]+)` \([\d.e+-]+ points?\)[ =*]*", re.IGNORECASE)
END_MARKER = re.compile(rf"[\W_]{{0,20}}{END_OF_QUESTION}(s\.| `)", re.IGNORECASE)
_ANSWER_BLOCK = re.compile(rf"\n\n?# ==== Question `.*\n(?:#.*\n)*?# ==== {END_OF_QUESTION} `.*\n?")


def remove_answer_blocks(script: str) -> str:
    """Return a handout's `script` as it was before its question blocks were appended."""
    return _ANSWER_BLOCK.sub("", script)


def format_heading(task: ManualTask) -> str:
    return f"Question `{task.name}` ({task.points:g} point{'' if task.points == 1 else 's'})"


def format_prompt(task: ManualTask) -> str:
    """Return the prompt, with a note if the task has no answer cell."""
    subject = f"`{task.function}`" if task.function else "your work"
    note = f"\n\nStaff mark {subject} itself, so there is nothing to write here." if task.kind == "code" else ""
    return task.prompt.strip() + note


def format_script_placeholder(task: ManualTask) -> str:
    if task.kind == "plot":
        return f"Write the code for your plot here. Save the plot as {task.name}.png, and submit that file too."
    return f"{TEXT_PLACEHOLDER} Begin each line with #."


def get_cell_id(task: ManualTask) -> str:
    """Return the `id` of the task's answer cell. A name may have characters that nbformat does not allow in one."""
    return task.cell.id if task.cell else f"answer-{compute_digest(task.name.encode(), length=8)}"
