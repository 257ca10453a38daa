"""`verify` reports the bugs that pass `check` and then lose marks."""

from tests.builders import write_course

SOLUTION = "def clamp(x):\n    return min(max(x, 0), 9)\n"
SUITE = "from sums import clamp\n\n\ndef test_clamp():\n    assert [clamp(x) for x in {}] == {}\n"
CONFIG = """bugs = [
    {label = "no-floor", function = "clamp", old = "max(x, 0)", new = "x", hints = ["a"]},
    {label = "no-ceiling", function = "clamp", old = ", 9)", new = ", x + 99)", hints = ["b"]},
]"""


def test_verify_lists_bugs_that_only_hidden_tests_catch(grader, tmp_path):
    hidden_suite, public_suite = SUITE.format([-5, 3, 20], [0, 3, 9]), SUITE.format([-1, 4], [0, 4])
    handout = "def clamp(x):\n    return x\n"
    write_course(
        tmp_path, SOLUTION, hidden_suite, handout, CONFIG, extra_files={"exercises/sums/test_public.py": public_suite}
    )
    output = grader("verify", "--course", tmp_path, "--jobs", 1).stdout
    assert "only hidden tests catch: sums.py, line 2: no-ceiling" in output
    assert "no-floor" not in output
