"""Hidden test data never reaches a student, and no message from a worker can break the test runner."""

import random
from typing import get_args

import msgspec
import psutil
import pytest

from grader.course.exercise import Course
from grader.engine.rpc.messages import MessageType, Response, create_frame, encode_response
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import (
    CORRECT_SOURCE,
    get_failed_tasks,
    iter_writable_memory,
    make_submission,
    read_results,
    write_class,
    write_course,
)

MARKER = "zq7marker"
HIDDEN_SUITE = f'''
import pytest
from sums import double, total
# {MARKER} in the source
AT_IMPORT = double("{MARKER}")

@pytest.mark.task("total")
@pytest.mark.parametrize("word", ["{MARKER}"])
def test_total(word, tmp_path, record_property):
    """Totals are right."""
    record_property("picture", "<svg>{MARKER}</svg>")
    assert total([len(word)]) == 9
    assert double(word).upper() == "{MARKER}{MARKER}".upper(), "{MARKER}"

@pytest.mark.task("again")
def test_again():
    """Doubling still works."""
    assert double("{MARKER}") == "{MARKER}" * 2
'''
PUBLIC_FILES = {"exercises/sums/test_public.py": "from sums import *\ndef test_public():\n    assert double(1) == 2"}
LEAK_STATEMENTS = [
    "print(seen); import sys; print(seen, file=sys.stderr)",
    "raise ValueError(seen)",
    "raise type(str(seen[0]), (Exception,), {})()",
    "return type(str(seen[0]), (), {'__repr__': lambda _: str(seen)})()",
    "import warnings; warnings.warn(str(seen))",
    "exec(compile('1/0', str(seen[0]), 'exec'))",
    "__import__(str(seen[0]))",
    "open('kept', 'w').write(str(seen)); import os; os._exit(0)",
    "import helper",
]


def test_feedback_contains_no_text_from_hidden_suite(tmp_path, grader):
    preamble = (
        "import builtins\nbuiltins.seen = []\nraise ValueError(open('kept').read())\ndef total(xs):\n    return 9\n"
    )
    template = "def double(x):\n    seen.insert(0, x)\n    if x == 1 or len(seen) > 2:\n        {}\n    return None if len(seen) > 2 else x"
    submissions = {}
    for index, statement in enumerate(LEAK_STATEMENTS):
        source = preamble + template.format(statement)
        submissions[f"s{index}"] = {"sums.py": source, "helper.py": "raise ValueError(seen)"}
        submissions[f"t{index}"] = source.replace("x == 1 or", "x != 1 or")
    course_directory = write_course(tmp_path / "course", suite=HIDDEN_SUITE, extra_files=PUBLIC_FILES)
    output_directory = tmp_path / "out"
    grader(
        "grade", write_class(tmp_path / "class", submissions), "--course", course_directory, "--out", output_directory
    )
    assert all(get_failed_tasks(row) for row in read_results(output_directory).values())
    assert [
        page.name
        for page in (output_directory / "feedback").iterdir()
        if MARKER in page.read_text(encoding="utf-8").lower()
    ] == []
    assert MARKER in (output_directory / "staff" / "s0.html").read_text(encoding="utf-8")


def test_new_worker_memory_has_no_test_solution_or_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", MARKER)
    course_directory = write_course(tmp_path / MARKER, f"{CORRECT_SOURCE}\nNOTE = '{MARKER}'", HIDDEN_SUITE)
    with start_exercise_runner(Course(course_directory).get_exercise("sums")) as runner:
        runner._create_loader(compile_script("sums", CORRECT_SOURCE + "OWN = 'own-words'")).load_program()
        memory = b"".join(iter_writable_memory(psutil.Process(runner._client.process._pid)))
    assert b"own-words" in memory
    assert MARKER.encode() not in memory


def iter_forged_frames():
    rng = random.Random(0)
    exceptions = [
        None,
        ["Nonsense", "", "", 0, 0],
        ["KeyboardInterrupt", "", "", 99, -5],
        ["SystemExit", "", "", 0, 10**9],
    ]
    bodies = [
        None,
        -1,
        10**18,
        "x",
        ["same", 9],
        ["list", [1]],
        ["dict", [9, 9]],
        ["dict", [0, None]],
        ["tuple", [0, "get", "__globals__", ["tuple", []], ["dict", []]]],
    ]
    bodies += [["tuple", [["tuple", []], None, body]] for body in bodies] + [
        ["reference", ["tuple", [reference_type, identifier, 1]]]
        for reference_type in ("exported", "class", "object")
        for identifier in ("x", 0)
    ]
    for _ in range(120):
        response = [
            rng.choice(get_args(MessageType)),
            rng.choice(bodies),
            rng.choice(bodies),
            True,
            True,
            rng.choice([[], [0], [99]]),
            rng.random() < 0.5,
            "",
            "",
            [[[["builtins", "SystemExit"]], "x"]],
            rng.choice(exceptions),
        ]
        yield create_frame(msgspec.msgpack.encode(response))
    for size in range(30):
        yield create_frame(rng.randbytes(size)) if size % 2 else rng.randbytes(16 + size)


def make_send_statement(frame):
    """Return a statement that writes `frame` to the worker's socket, which it finds on the call stack, and exits."""
    variables = "(frame.f_locals for frame, _ in traceback.walk_stack(sys._getframe()))"
    descriptor = f"next(names['output_descriptor'] for names in {variables} if 'output_descriptor' in names)"
    return f"import os, sys, traceback; os.write({descriptor}, {frame!r}); os._exit(0)"


@pytest.mark.parametrize("phase", ["in a call", "while loading"])
def test_forged_worker_message_gives_failing_verdict(tmp_path, phase):
    with start_exercise_runner(Course(write_course(tmp_path)).get_exercise("sums")) as runner:
        # A valid response with the expected value passes, which shows that the frames do reach the runner.
        valid_source = make_submission(make_send_statement(encode_response(Response("returned", 7))))
        assert runner.run_tests(compile_script("sums", valid_source)).get_task_verdicts()["total"] == "passed"
        for frame in iter_forged_frames():
            statement = make_send_statement(frame)
            source = (
                make_submission(statement)
                if phase == "in a call"
                else f"if True: {statement}\n{make_submission('return 0')}"
            )
            assert runner.run_tests(compile_script("sums", source)).get_task_verdicts()["total"] != "passed", frame
        assert not runner.run_tests(compile_script("sums", CORRECT_SOURCE)).get_failed_tasks()
