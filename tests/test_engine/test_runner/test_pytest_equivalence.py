"""Each test gets the verdict that plain pytest gives, for valid answers in other styles and for subtle mistakes."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path
from textwrap import indent

import pytest

from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import write_course, write_files

GROUPS = tomllib.loads(Path(__file__).with_name("equivalence_cases.toml").read_text(encoding="utf-8"))
STANDARD_IMPORTS = """
import abc, array, collections, copy, dataclasses, datetime, enum, functools, inspect, io, itertools, logging, os, re
import statistics, sys, tracemalloc, typing, zoneinfo
import numpy as np
"""
LIBRARY_IMPORTS = """
import matplotlib.pyplot as plt, pandas as pd, scipy.sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
"""


def make_header(group):
    return STANDARD_IMPORTS + (LIBRARY_IMPORTS if group == "data_science" else "")


def make_module(group, role):
    return (
        "\n".join([make_header(group), *(case.get(role, case["solution"]) for case in GROUPS[group].values())]) + "\n"
    )


def make_suite(group):
    tests = (
        f"def test_{name}({case.get('fixtures', '')}):\n{indent(case['test'], '    ')}"
        for name, case in GROUPS[group].items()
    )
    return "\n".join([make_header(group), "from unittest import mock\nimport lab, pytest", *tests]) + "\n"


def find_plain_pytest_failures(directory, source, suite):
    write_files(directory, {"lab.py": source, "test_lab.py": suite})
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rf", "--disable-plugin-autoload", "test_lab.py"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert process.returncode in (0, 1), process.stdout
    return set(re.findall(r"FAILED.*?::(\w+)", process.stdout))


@pytest.fixture(scope="module", params=GROUPS)
def group(request):
    return request.param


@pytest.fixture(scope="module")
def runner(group, tmp_path_factory):
    config = "allow_in_process = true\n" + (
        'imports = ["matplotlib", "pandas", "sklearn"]' if group == "data_science" else ""
    )
    solution, suite = make_module(group, "solution"), make_suite(group)
    directory = write_course(tmp_path_factory.mktemp("course"), solution, suite, config=config, name="lab")
    with start_exercise_runner(Course(directory).get_exercise("lab")) as runner:
        yield runner


def test_only_expected_tests_need_opt_in(group, runner):
    expected_names = {f"test_{name}" for name, case in GROUPS[group].items() if case.get("is_in_process_only")}
    assert {spec.name for spec in runner.baseline.tests if spec.is_in_process_only} == expected_names
    assert runner.list_isolated_only_tests() == []


def test_correct_answers_pass(group, runner, tmp_path):
    source = make_module(group, "correct")
    assert find_plain_pytest_failures(tmp_path, source, make_suite(group)) == set()
    assert runner.run_tests(compile_script("lab", source)).get_failed_tasks() == set()


def test_wrong_answers_fail(group, runner, tmp_path):
    source, tasks = make_module(group, "wrong"), {f"test_{name}" for name in GROUPS[group]}
    assert find_plain_pytest_failures(tmp_path, source, make_suite(group)) == tasks
    program = compile_script("lab", source)
    result = runner.run_tests(program)
    assert result.get_failed_tasks() == tasks
    assert "disputed" not in result.get_task_executions().values()
    # One at a time, so that no earlier test is the reason for an in-process run.
    assert {task for task in tasks if runner.run_tests(program, tasks=[task]).get_failed_tasks()} == tasks
