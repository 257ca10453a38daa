"""From a path that the instructor gave to the items in it that belong to students."""

import re
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.source_analysis import scan_file_definitions
from grader.lms.csv_table import normalize_text
from grader.lms.download.filename_parsers import ParsedEntry, parse_entries
from grader.lms.student_index import StudentIndex
from grader.submission.extraction import CODE_SUFFIX, MAX_INDEX_BYTES, MB, extract_files, is_zip
from grader.submission.file_tree import (
    READ_ERRORS,
    FileNode,
    Node,
    UnreadableFileError,
    ZipNode,
    normalize_filename,
    open_zip,
)

MAX_CLASS_INDEX_BYTES = 50 * MB  # room for about 400,000 files
_MAX_WRAPPERS = 3
_MAX_PARTS = 100  # a folder with more zips than this holds students, not the parts of a download
_CLASS_WORDS = re.compile(r"submissions|class(?![a-z])|students|download", re.IGNORECASE)
_PAPERWORK = re.compile(r"index\.html|readme(\.\w+)?|.*\.(csv|tsv|xlsx?|md|toml)|(roster|notes)\.txt", re.IGNORECASE)


class SubmissionFinder:
    """Opens the folders and zips of one class."""

    def __init__(self, register: StudentIndex, ignore: Collection[Path], exercises: Collection[str]) -> None:
        self.register, self.exercises = register, set(map(normalize_text, exercises))
        self.ignore = {str(path.resolve()) for path in ignore}
        self.files = ExitStack()
        self.warnings: list[str] = []

    def find_entries(self, path: Path) -> list[ParsedEntry]:
        found = parse_entries(self._top(path), self.register)
        for _ in range(_MAX_WRAPPERS):
            work = [claim for claim in found if not self._is_paperwork(claim)]
            if len(work) != 1 or not (inside := self._unwrapped(work[0], path)):
                break
            found = inside
        kept = []
        for claim in found:
            if len(found) <= _MAX_PARTS and (part := self._lms_zip(claim)):
                kept += self.find_entries(part)
            elif not self._is_paperwork(claim):
                kept.append(claim)
            elif claim.node.name != "index.html":  # Brightspace's own
                self.warnings.append(f"{claim.node.name} in {path} is nobody's work and was passed over.")
        return kept

    def _lms_zip(self, claim: ParsedEntry) -> Path | None:
        """The path of a zip in a folder, if it is an LMS's download of several students."""
        node = claim.node
        if isinstance(node, FileNode) and node.node_type == "file" and is_zip(node.name) and not claim.metadata.lms:
            with suppress(UnreadableFileError, *READ_ERRORS), node.open() as file:
                inside = parse_entries(open_zip(node.name, file, MAX_INDEX_BYTES).list_children(), self.register)
                if claim.student.id not in self.register and len({c.student.id for c in inside if c.metadata.lms}) > 1:
                    return Path(node.path)
        return None

    def _top(self, path: Path) -> list[Node]:
        real = str(path.resolve(strict=True))
        if path.is_dir():
            return sorted(FileNode(path.name, "folder", real, self.ignore).list_children())
        if not path.is_file():
            raise GraderError(f"{path} is not a file or a folder. Save the download first.")
        if CODE_SUFFIX.search(path.name):
            return [FileNode(normalize_filename(path.name), "file", real)]
        file = self.files.enter_context(path.open("rb"))
        try:
            root = open_zip(path.name, file, MAX_CLASS_INDEX_BYTES)
        except UnreadableFileError as refusal:
            raise GraderError(f"{path} {refusal}. Split it into several zips.") from None
        except READ_ERRORS:
            raise GraderError(
                f"{path} is not a whole zip. Download it again, or give a folder, a script or a notebook."
            ) from None
        inside = []
        for name, info in root.members:
            if ".." in info.filename.replace("\\", "/").split("/"):
                self.warnings.append(f"{info.filename} in {path} leads outside its folder and was passed over.")
            else:
                inside.append((name, info))
        return root._replace(members=inside).list_children()

    def _is_paperwork(self, claim: ParsedEntry) -> bool:
        return (
            not claim.metadata.lms
            and claim.node.node_type == "file"
            and bool(_PAPERWORK.fullmatch(claim.node.name))
            and claim.student.id not in self.register
        )

    def _unwrapped(self, only: ParsedEntry, path: Path) -> list[ParsedEntry]:
        """What the only folder of a download holds, if that is a class and not one student's work."""
        name = only.node.name
        if only.node.node_type != "folder" or only.metadata.lms or name in self.register:
            return []
        inside = parse_entries(only.node.list_children(), self.register)
        if any(claim.metadata.lms or claim.student.id in self.register for claim in inside):
            return inside
        work = [claim for claim in inside if not claim.path or CODE_SUFFIX.search(claim.path) or is_zip(claim.path)]
        ids = {normalize_text(claim.student.id) for claim in work}
        if _CLASS_WORDS.search(name) and not ids <= self.exercises:
            return inside
        if not isinstance(only.node, ZipNode) or len(ids) < 2 or ids & self.exercises:
            return []
        return inside if name == path.stem or _answer_alike(work) else []


def _answer_alike(work: list[ParsedEntry]) -> bool:
    """Whether two items define the same name, as the work of two students does and the parts of one's do not."""
    owners: dict[str, str] = {}
    for claim in work[:20]:
        with suppress(UngradableSubmissionError):
            for path, content in extract_files([(claim.path or "", claim.node)]).items():
                definitions = scan_file_definitions(content) if CODE_SUFFIX.search(path) else ()
                names = (definition.name for definition in definitions if definition.has_delimiter)
                if any(owners.setdefault(name, claim.student.id) != claim.student.id for name in names):
                    return True
    return False
