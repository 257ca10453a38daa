"""Writes the files of an exercise from an assignment, and leaves out what Mendlab cannot run."""

import ast
import json
import re
from collections.abc import Iterator

import msgspec

from grader.authoring.notebook_import.assignment import Assignment, SolutionCell
from grader.authoring.notebook_import.assignment_files import collect_files, extract_attachments
from grader.authoring.notebook_import.suite_writer import SuiteWriter
from grader.authoring.source_dependencies import (
    format_install_command,
    list_third_party_packages,
)
from grader.core.errors import GraderError
from grader.core.file_io import write_file_tree
from grader.course.checkpoints import format_checkpoint_comment, format_seed_comment
from grader.course.exercise import HIDDEN_SUITE, PUBLIC_SUITE, Exercise
from grader.course.notebook_script import translate_ipython
from grader.course.solution_regions import find_code_regions, strip_prose_regions

_DISABLED_PREFIX = "# Not run by Mendlab: "


class ExerciseWriter:
    """Each call of `write_exercise` reflects the calls of `disable_statement` and `skip_test` before it."""

    def __init__(self, assignment: Assignment, exercise: Exercise) -> None:
        self.assignment, self._exercise = assignment, exercise
        self.allows_in_process = False
        self._skip_reasons: dict[str, dict[str, str]] = {HIDDEN_SUITE: {}, PUBLIC_SUITE: {}}
        self._writers: dict[str, SuiteWriter] = {}
        self._written_cells: list[SolutionCell] = []
        self._images = dict(extract_attachments(assignment))

    def write_exercise(self) -> Exercise:
        assignment, name = self.assignment, self._exercise.name
        self._writers = {
            suite: SuiteWriter(assignment, name, is_public=suite == PUBLIC_SUITE) for suite in self._skip_reasons
        }
        public_files, secret_files = collect_files(assignment, name)
        for suite, files in ((HIDDEN_SUITE, secret_files), (PUBLIC_SUITE, public_files)):
            data_filenames = [filename for filename in secret_files if not filename.endswith(".py")]
            if text := self._writers[suite].format_suite(self._skip_reasons[suite], data_filenames):
                files[suite] = text.encode()
        self._written_cells = list(self._iter_solution_cells())
        modules = [
            content.decode(errors="replace")
            for path, content in public_files.items()
            if path.endswith(".py") and path != PUBLIC_SUITE
        ]
        packages, missing_packages = list_third_party_packages(
            [assignment.get_code(), *modules], public_files, assignment.path
        )
        if missing_packages:
            raise GraderError(
                f"{assignment.path} imports {', '.join(missing_packages)}, which grading needs too. "
                f"Run {format_install_command(missing_packages)}, or remove the import."
            )
        # A student's notebook from the original release still has the public tests, with their imports.
        public_codes = [test.public_code for test in assignment.tests]
        packages = sorted({*packages, *list_third_party_packages(public_codes, public_files, assignment.path)[0]})
        title = _find_title(assignment) or name
        readme = (
            f"# {title}\n\nThe questions are in `{name}.ipynb`, and as a script in `{name}.py`. Work in one of them.\n"
        )
        write_file_tree(self._exercise.exercise_directory, {"README.md": readme} | public_files | self._images)
        write_file_tree(
            self._exercise.solution_directory,
            secret_files
            | {f"{name}.ipynb": self._format_notebook(), "exercise.toml": self._format_config(title, packages)},
        )
        return Exercise(self._exercise.course_directory, name)

    def get_source_cell_number(self, solution_cell_number: int) -> int:
        """Return 0 for a cell that the importer added."""
        return self._written_cells[solution_cell_number - 1].number

    def disable_statement(self, solution_cell_number: int, line_number: int, cause: str) -> bool:
        """Comment out a statement of the solution that failed. Return False if it may be part of an answer."""
        cell = self._written_cells[solution_cell_number - 1]
        if not cell.number or find_code_regions(cell.source.split("\n")):
            return False
        for node in ast.parse(translate_ipython(cell.source)).body:
            if node.lineno <= line_number <= (node.end_lineno or 0) and not hasattr(node, "decorator_list"):
                cell.replace_statement(node, prefix=_DISABLED_PREFIX)
                self.assignment.add_note(cell.number, f"Line {node.lineno} was commented out, as it fails: {cause}")
                return True
        return False

    def skip_test(self, suite: str, function_name: str, cause: str) -> bool:
        """Mark a test that the solution fails as skipped. Return False if there is no such test."""
        test = self._writers[suite].tests_by_function.get(function_name)
        if not test or function_name in self._skip_reasons[suite]:
            return False
        for skipped_suite in self._skip_reasons if test.code == test.public_code else [suite]:
            self._skip_reasons[skipped_suite][function_name] = "The solution fails this test under Mendlab."
        is_graded = function_name in self._skip_reasons[HIDDEN_SUITE]
        subject = f"({test.points:g} points) is skipped in {HIDDEN_SUITE}" if is_graded else f"is skipped in {suite}"
        self.assignment.add_note(test.cell_number, f"`{function_name}` {subject}, as the solution fails it: {cause}")
        return True

    def _iter_solution_cells(self) -> Iterator[SolutionCell]:
        """Yield the assignment's cells, with a checkpoint and any code that later cells need in place of each test."""
        assignment = self.assignment
        needed_statements = self._writers[PUBLIC_SUITE].history.list_needed_test_statements()
        pending_questions = dict.fromkeys(test.question for test in assignment.tests)
        for position in range(len(assignment.cells) + 1):
            for test in (test for test in assignment.tests if test.position == position):
                variables = [
                    name for writer in self._writers.values() for name in writer.checkpoints.get(test.question, ())
                ]
                if variables and pending_questions.pop(test.question, True) is None:
                    yield SolutionCell(0, "code", format_checkpoint_comment(test.question, dict.fromkeys(variables)))
                if sources := [statement.source for statement in needed_statements if statement.test is test]:
                    yield SolutionCell(0, "code", "\n".join(sources))
            yield from assignment.cells[position : position + 1]
        if assignment.seed:
            comment = format_seed_comment(assignment.seed)
            yield SolutionCell(0, "code", f"# BEGIN SOLUTION NO PROMPT\n{comment}\n# END SOLUTION")

    def _format_notebook(self) -> str:
        cells = []
        for number, cell in enumerate(self._written_cells, 1):
            content: dict[str, object] = {
                "cell_type": cell.cell_type,
                "id": cell.id or f"cell-{number}",
                "metadata": {"tags": [cell.tag]} if cell.tag else {},
            }
            content |= {"execution_count": None, "outputs": []} if cell.cell_type == "code" else {}
            content |= {"attachments": cell.attachments} if "attachment:" in cell.source and cell.attachments else {}
            cells.append(content | {"source": cell.source.splitlines(keepends=True)})
        kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
        notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
        return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"

    def _format_config(self, title: str, packages: list[str]) -> str:
        skipped_functions = self._skip_reasons[HIDDEN_SUITE]
        tests = self._writers[HIDDEN_SUITE].tests_by_function
        task_points = {test.task: test.points for function, test in tests.items() if function not in skipped_functions}
        settings: dict[str, object] = {"title": title, "imports": packages, "subtract_handout": False}
        if (total := sum(task_points.values())) != round(total, 6):
            settings["max_score"] = round(total, 6)
        if self.allows_in_process:
            settings["allow_in_process"] = True
        blocks = [_format_toml_keys(settings)]
        for task in self.assignment.manual_tasks:
            table = {key: value for key, value in msgspec.to_builtins(task).items() if value or key == "points"}
            locator = table.pop("cell", None)
            blocks.append(f"[[manual]]\n{_format_toml_keys(table)}")
            blocks += [f"[manual.cell]\n{_format_toml_keys(locator)}"] if locator else []
        return "\n".join(blocks)


def _find_title(assignment: Assignment) -> str:
    sources = (strip_prose_regions(cell.source) for cell in assignment.cells[:5] if cell.cell_type == "markdown")
    headings = (re.search(r"(?m)^# +(.+)", source) for source in sources)
    return next((re.sub(r"<.*?>|[*`]", "", heading[1]).strip(" #")[:100] for heading in headings if heading), "")


def _format_toml_keys(table: dict[str, object]) -> str:
    """JSON's strings, numbers and lists are valid TOML, except for a literal DEL character."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
    return "".join(lines).replace("\x7f", "\\u007f")
