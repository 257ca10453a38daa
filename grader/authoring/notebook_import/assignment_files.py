"""The data files, modules and images that go with an assignment."""

from base64 import b64decode
from collections.abc import Iterator

from grader.authoring.notebook_import.assignment import Assignment
from grader.authoring.source_dependencies import (
    collect_listed_files,
    find_dependencies,
)
from grader.course.exercise import HIDDEN_SUITE, MANIFEST, PUBLIC_SUITE
from grader.course.solution_regions import strip_prose_regions


def collect_files(assignment: Assignment, name: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Return the public and the secret files that the notebook uses or lists."""
    directory = assignment.path.parent
    prose = [strip_prose_regions(cell.source) for cell in assignment.cells if cell.cell_type != "code"]
    public_codes = [assignment.get_code(), *(test.public_code for test in assignment.tests)]
    public_paths = find_dependencies(directory, public_codes, prose)
    secret_paths = find_dependencies(directory, [test.code for test in assignment.tests])
    listed_paths = collect_listed_files(directory, assignment.public_paths)
    for relative_path in collect_listed_files(directory, assignment.secret_paths):
        if relative_path not in public_paths:
            secret_paths.append(relative_path)
        elif relative_path not in listed_paths:
            assignment.add_note(
                0, f"{relative_path} is in `autograder_files`, but is now public: the notebook uses it."
            )
    for listed_path in (*assignment.public_paths, *assignment.secret_paths):
        if not listed_path.startswith((".", "__")) and not collect_listed_files(directory, [listed_path]):
            assignment.add_note(0, f"{listed_path} was not copied: it is not a file under {directory}.")
    public_paths += listed_paths
    reserved_paths = {f"{name}.py", f"{name}.ipynb", MANIFEST, HIDDEN_SUITE, PUBLIC_SUITE, "exercise.toml"}
    for relative_path in reserved_paths.intersection([*public_paths, *secret_paths]) - {assignment.path.name}:
        assignment.add_note(0, f"{relative_path} was not copied: the exercise has its own file of that name.")
    excluded_paths = {*reserved_paths, assignment.path.name}
    return (
        {path: (directory / path).read_bytes() for path in public_paths if path not in excluded_paths},
        {
            path: (directory / path).read_bytes()
            for path in secret_paths
            if path not in {*excluded_paths, *public_paths}
        },
    )


def extract_attachments(assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each attached image that students see, and link its cell to that path."""
    for cell in assignment.cells:
        for index, (name, data_by_type) in enumerate(cell.attachments.items(), 1):
            for media_type, data in data_by_type.items():
                if media_type in (
                    "image/png",
                    "image/jpeg",
                    "image/gif",
                ) and f"attachment:{name}" in strip_prose_regions(cell.source):
                    path = f"images/cell-{cell.number}-{index}.{media_type.removeprefix('image/')}"
                    cell.source = cell.source.replace(f"attachment:{name}", path)
                    yield path, b64decode("".join(data))
