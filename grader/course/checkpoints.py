"""The comments with which a notebook asks for variables to be saved, or for a seed to be set, while it runs."""

import re
from collections.abc import Iterable

CHECKPOINT_COMMENT = re.compile(
    r"^# Checkpoint ([\w.-]+): the tests read (\w+(?:, \w+)*) as of this line\.$", re.MULTILINE
)
SEED_COMMENT = re.compile(r"^# Seed of each cell during grading: (?:([^\W\d]\w*) = )?(\d{1,10})$", re.MULTILINE)
_SAVED_NAME_SEPARATOR = "__at_"


def format_checkpoint_comment(question: str, variables: Iterable[str]) -> str:
    return f"# Checkpoint {normalize_question(question)}: the tests read {', '.join(variables)} as of this line."


def format_seed_comment(seed: str) -> str:
    return f"# Seed of each cell during grading: {seed}"


def copy_seed_comment(solution: str, handout: str) -> str:
    """Return `handout` with the secret seed comment of `solution`, if it has one. The result is for grading only."""
    match = SEED_COMMENT.search(solution)
    return f"{handout}\n{match[0]}\n" if match else handout


def normalize_question(question: str) -> str:
    return re.sub(r"[^\w.-]", "_", question)


def get_saved_name(variable: str, question: str) -> str:
    """Return the name under which a suite finds the value that `variable` had at the checkpoint `question`."""
    return variable + _SAVED_NAME_SEPARATOR + re.sub(r"\W", "_", question)


def get_restore_function_name(question: str) -> str:
    """Return the name of the function that rebinds the module's globals as they were at the checkpoint `question`."""
    return get_saved_name("restore_globals", question)


def get_original_name(name: str) -> str:
    """Return the student's own name for a saved variable, or else `name`."""
    return name.partition(_SAVED_NAME_SEPARATOR)[0]
