from pathlib import Path

import pytest

from grader.core.errors import GraderError
from grader.course.declared_bugs import apply_bugs
from grader.mutation.stubs import create_stubs

CONFIG_PATH = Path("exercise.toml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "solution", "handout"),
    [
        ("f", 'def f():\n    """É."""\n    # how\n    return 1  # so\n', 'def f():\n    """É."""\n    {}\n'),
        ("f", "def f():\n    # how\n\n    return 1\n    # so\n\n# next\n", "def f():\n    {}\n\n# next\n"),
        ("f", "def f(é): return é", "def f(é): {}"),
        ("f", 'def f(): "doc"; return 1', 'def f(): "doc"; {}'),
        ("f", "def f():\n\t@cache\n\tdef g(): ...\n\treturn g\n", "def f():\n\t{}\n"),
        (
            "A.f",
            "class A:\n  def f(s):\n    return 1\n  # g\n  g = 2\n",
            "class A:\n  def f(s):\n    {}\n  # g\n  g = 2\n",
        ),
    ],
)
def test_stub_keeps_only_signature_and_docstring(name, solution, handout, newline):
    solution, handout = solution.replace("\n", newline), handout.replace("\n", newline)
    (bug,) = create_stubs(solution, [name, name], CONFIG_PATH)
    assert apply_bugs(solution, [bug]) == handout.format("raise NotImplementedError")
    assert (bug.operator, bug.label, bug.function) == ("blank", f"blank.{name.lower()}", name)


@pytest.mark.parametrize("name", ["g", "A"])
def test_create_stubs_rejects_name_that_is_not_a_function(name):
    with pytest.raises(GraderError, match=rf"exercise.toml: `blank` lists `{name}`.*Use: A.f"):
        create_stubs("class A:\n    def f(self): ...", [name], CONFIG_PATH)
