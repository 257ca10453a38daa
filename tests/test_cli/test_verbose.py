"""`--verbose` logs to standard error and changes nothing else."""

import re
import sys

import pytest
from click.testing import CliRunner

from grader.cli import main
from tests.builders import CORRECT_SOURCE, make_submission, write_class, write_course

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="`grade` confines student code only on Linux")


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_verbose_option(command):
    assert CliRunner().invoke(main, [command, "--help"]).output.count("--verbose") == 1


@linux_only
def test_verbose_logs_each_process_and_changes_no_result(tmp_path, grader):
    submissions = {"s1": CORRECT_SOURCE, "s2": make_submission("import os; os._exit(3)")}
    arguments = (
        write_class(tmp_path / "class", submissions),
        "--course",
        write_course(tmp_path / "course"),
        "--out",
        "out",
    )
    commands = {"quiet": ["grade"], "before": ["--verbose", "grade"], "after": ["grade", "--verbose"]}
    processes = {}
    for name, command in commands.items():
        (tmp_path / name).mkdir()
        processes[name] = grader(*command, *arguments, cwd=tmp_path / name)
    assert processes["quiet"].stderr == ""
    for name in ("before", "after"):
        log = processes[name].stderr
        assert processes[name].stdout == processes["quiet"].stdout
        assert (tmp_path / name / "out/results.json").read_bytes() == (tmp_path / "quiet/out/results.json").read_bytes()
        assert "Found 2 students" in log
        assert "confinement landlock+seccomp" in log
        assert "exited with status 3 during `total`" in log
        assert sorted(re.findall(r"(s\d), sums: graded in [\d.]+ s", log)) == ["s1", "s2"]


@linux_only
def test_verbose_escapes_control_characters_in_student_ids(tmp_path, grader):
    class_directory = write_class(tmp_path / "class", {"a\x1b[2Jb\nforged": CORRECT_SOURCE})
    course_directory = write_course(tmp_path / "course")
    log = grader("grade", "--verbose", class_directory, "--course", course_directory, "--out", tmp_path / "out").stderr
    assert "a\\x1b[2Jb\n    forged" in log
    assert "\x1b" not in log
