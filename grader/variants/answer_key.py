"""The schema of `key.json`, the secret record of each student's variant."""

from pathlib import Path

import msgspec
from msgspec import field

from grader.core.errors import GraderError
from grader.core.models import FrozenStruct

FORMAT_VERSION = 1
KEY_FILENAME = "key.json"


class BugRecord(FrozenStruct, frozen=True):
    label: str = field(name="label")
    operator: str = field(name="operator")
    function: str = field(name="function")
    line: int = field(name="line")
    kind: str = field(name="kind", default="")
    difficulty: int = field(name="difficulty", default=0)
    explanation: str = field(name="explanation", default="")
    hints: tuple[str, ...] = field(name="hints", default=())  # with this variant's variable names
    failed_public_tasks: tuple[str, ...] = field(name="symptoms", default=())  # with only this bug applied


class Variant(FrozenStruct, frozen=True):
    bugs: tuple[BugRecord, ...] = field(name="bugs")
    handout: str = field(name="handout")  # the script that the student received
    failed_tasks: tuple[str, ...] = field(name="failing")  # the hidden tasks that `handout` fails
    renames: dict[str, str] = field(name="renames")  # its watermark
    diff: str = field(name="diff", default="")  # from the solution, with this variant's variable names
    stubs: tuple[BugRecord, ...] = field(name="blanks", default=())
    aliases: tuple[str, ...] = field(name="aliases", default=())  # the student's other ids in every roster so far
    token: str = field(name="token", default="")  # the secret path of the student's page on the site


class VariantOptions(FrozenStruct, frozen=True):
    """The options of `grader variants`. They are stored so that students who are added later get the same ones."""

    seed: str | None = field(name="seed", default=None)
    bug_count: int | None = field(name="bugs", default=None)
    kinds: tuple[str, ...] = field(name="kinds", default=())
    difficulties: tuple[int, ...] = field(name="difficulties", default=())


class AnswerKey(FrozenStruct, frozen=True):
    format_version: int = field(name="format")
    exercise: str = field(name="exercise")
    exercise_digest: str = field(name="digest")  # `Variant.failed_tasks` is valid only while this is unchanged
    variants: dict[str, Variant] = field(name="variants")  # by student id
    options: VariantOptions = field(name="recipe", default=VariantOptions())


def read_answer_key(variants_directory: Path) -> AnswerKey:
    path = variants_directory / KEY_FILENAME
    if not path.is_file():
        raise GraderError(f"{path} does not exist. Pass the directory that `grader variants --out` wrote.")
    try:
        key = msgspec.json.decode(path.read_bytes(), type=AnswerKey)
    except msgspec.DecodeError as error:
        raise GraderError(
            f"{path} is corrupt ({error}). Restore it from a backup, or run `grader variants` with the same --seed."
        ) from None
    if key.format_version > FORMAT_VERSION:
        raise GraderError(
            f"{path} was written by a newer Mendlab: it has format {key.format_version}, and this version reads format "
            f"{FORMAT_VERSION}. Upgrade Mendlab."
        )
    return key
