"""Tests that a suite using common Python features works through proxies, and that each bug fails only its task."""

from textwrap import dedent

import pytest

from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import write_course

SOLUTION_SOURCE = dedent("""
    import enum, random, warnings
    from dataclasses import dataclass
    from typing import NamedTuple
    import numpy as np

    LIMIT = 10

    class Overdrawn(ValueError):
        def __init__(self, short):
            super().__init__(f"short by {short}")
            self.short = short

    class Suit(enum.Enum):
        HEARTS = 1
        SPADES = 2

    class Pair(NamedTuple):
        low: int
        high: int = 9

        def width(self):
            return self.high - self.low

    @dataclass(frozen=True, order=True)
    class Point:
        x: int
        y: int

    class Account:
        opened = "never"

        def __init__(self, balance=0):
            self.balance = balance

        @classmethod
        def rich(cls):
            return cls(100)

        @property
        def empty(self):
            return self.balance == 0

        def withdraw(self, amount):
            if amount > self.balance:
                raise Overdrawn(amount - self.balance)
            self.balance -= amount
            return self

        def __add__(self, other):
            return Account(self.balance + other.balance)

        def __rmul__(self, factor):
            return Account(factor * self.balance)

        def __iter__(self):
            yield from range(self.balance)

        def __enter__(self):
            return self

        def __exit__(self, *error):
            self.balance = -1

    def best(objective, points):
        return min(points, key=objective)

    def squares():
        n = 0
        while True:
            yield n * n
            n += 1

    def draw(rng):
        return rng.random()

    def step(neighbour, rng):
        return neighbour(rng), rng.random()

    def draw_globally():
        return np.random.rand(), random.random()

    def sort_rows(rows):
        rows.sort()
        return rows

    def scale(array):
        array *= 2

    def doubled(array):
        return array * 2

    def count_lines(path):
        with open(path) as file:
            return len(file.readlines())

    def save(path):
        path.write_text("saved")

    def greet(name):
        print("hello", name)

    def caution():
        warnings.warn("careful", UserWarning)

    def adder(n):
        return lambda x: x + n

    def ask(model):
        model.asked += 1
        return model.predict(2)

    def mirror(point):
        return Point(point.y, point.x)

    def other(suit):
        return Suit.SPADES if suit is Suit.HEARTS else Suit.HEARTS

    def span(values):
        return Pair(min(values), max(values))

    def root(x):
        if x < 0:
            raise ValueError("negative")
        return x ** 0.5

    def sigmoid(z):
        return np.exp(-np.logaddexp(0, -z))
""")
SUITE_SOURCE = """
    import dataclasses, itertools, random, unittest
    from unittest.mock import Mock
    import numpy as np
    import pytest
    import things
    from things import Account, Overdrawn, Pair, Point, Suit

    @pytest.fixture(scope="module")
    def account():
        return Account(5)

    def test_constant():
        assert things.LIMIT == 10

    def test_state(account):
        assert account.withdraw(2) is account and isinstance(account, Account)
        account.balance += 1
        assert account.balance == 4

    def test_class_members():
        assert (Account.rich().balance, Account.opened, Account().empty) == (100, "never", True)

    def test_operators():
        assert (Account(1) + 3 * Account(2)).balance == 7
        assert list(Account(2)) == [0, 1]

    def test_context():
        with Account(1) as entered:
            pass
        assert entered.balance == -1

    def test_own_exception():
        with pytest.raises(Overdrawn, match="short by 2") as caught:
            Account(1).withdraw(3)
        assert caught.value.short == 2

    def test_exception_base():
        with pytest.raises(ValueError):
            Account(1).withdraw(3)

    def test_callback():
        seen = []
        assert things.best(lambda x: seen.append(x) or abs(x - 2), [1, 2, 3]) == 2
        assert seen == [1, 2, 3]

    def test_callback_raises():
        class Budget(Exception):
            pass
        with pytest.raises(Budget):
            things.best(Mock(side_effect=Budget), [1])

    def test_nested_call():
        assert things.best(lambda x: -things.adder(x)(1), [1, 5]) == 5

    def test_generator():
        assert list(itertools.islice(things.squares(), 4)) == [0, 1, 4, 9]

    def test_rng():
        rng, twin = np.random.default_rng(1), np.random.default_rng(1)
        assert [things.draw(rng), things.draw(rng), rng.random()] == twin.random(3).tolist()

    def test_rng_in_callback():
        assert list(things.step(lambda rng: rng.random(), np.random.default_rng(1))) == np.random.default_rng(1).random(2).tolist()

    def test_global_seed():
        np.random.seed(3); random.seed(4)
        got = things.draw_globally()
        np.random.seed(3); random.seed(4)
        assert got == (np.random.rand(), random.random())

    def test_in_place():
        first, second = rows = [[2], [1]]
        assert things.sort_rows(rows) is rows
        assert rows[0] is second and first == [2]

    def test_in_place_view():
        array = np.arange(4.0)
        things.scale(array[::2])
        np.testing.assert_array_equal(array, [0, 1, 4, 3])

    def test_left_alone():
        array = np.ones(2)
        assert things.doubled(array).tolist() == [2, 2] and array.tolist() == [1, 1]

    def test_files(tmp_path):
        (tmp_path / "in.txt").write_text("a\\nb\\n")
        things.save(tmp_path / "out.txt")
        assert things.count_lines(tmp_path / "in.txt") == 2 and (tmp_path / "out.txt").read_text() == "saved"

    def test_public_data():
        assert things.count_lines("data.csv") == len(open("data.csv").readlines()) == 3

    def test_hidden_data(request):
        assert things.count_lines(request.path.parent / "more.csv") == things.count_lines(str(request.path.parent / "more.csv")) == 1

    def test_prints(capsys):
        things.greet("you")
        assert capsys.readouterr().out == "hello you\\n"

    def test_warning():
        with pytest.warns(UserWarning, match="careful"):
            things.caution()

    def test_fake_object():
        class Model:
            asked = 0
            def predict(self, x):
                return 10 * x
        model = Model()
        assert (things.ask(model), model.asked) == (20, 1)

    def test_dataclass():
        assert things.mirror(Point(1, 2)) == Point(2, 1) < Point(3, 0)
        assert dataclasses.astuple(Point(1, 2)) == (1, 2) and len({Point(1, 2), Point(1, 2)}) == 1

    def test_enum():
        assert things.other(Suit.HEARTS) is Suit.SPADES == Suit(2) == Suit["SPADES"]
        assert [suit.value for suit in Suit] == [1, 2]

    def test_named_tuple():
        low, high = pair = things.span([3, 1, 8])
        assert (low, pair.high, pair.width(), Pair(1).high) == (1, 8, 7, 9)

    def test_errstate():
        with np.errstate(over="raise"):
            assert things.sigmoid(np.array(-1000.0)) == 0

    def test_exists():
        assert hasattr(things, "caution")

    @pytest.mark.skip(reason="not this year")
    def test_skipped():
        assert False

    class TestRoot(unittest.TestCase):
        def setUp(self):
            self.cases = [(4, 2), (9, 3)]

        def test_subtests(self):
            for x, expected in self.cases:
                with self.subTest(x=x):
                    self.assertAlmostEqual(things.root(x), expected)

        def test_refuses(self):
            self.assertRaises(ValueError, things.root, -1)
"""
# Each entry is the text to replace, its replacement, and the expected verdicts of the tasks that then fail.
BUGS = [
    ("LIMIT = 10", "LIMIT = 11", {"test_constant": "wrong"}),
    ("LIMIT = 10", "", {"test_constant": "missing"}),
    ("self.balance -= amount", "self.balance += amount", {"test_state": "wrong"}),
    ("cls(100)", "cls(1)", {"test_class_members": "wrong"}),
    ("factor * self", "factor + self", {"test_operators": "wrong"}),
    ("self.balance = -1", "return True", {"test_context": "wrong"}),
    ("self.short = short", "self.short = 0", {"test_own_exception": "wrong"}),
    ("Overdrawn(ValueError)", "Overdrawn(Exception)", {"test_exception_base": "raised"}),
    ("yield n * n", "yield n + n", {"test_generator": "wrong"}),
    ("return rng.random()\n", "return np.random.default_rng(1).random()\n", {"test_rng": "wrong"}),
    ("rows.sort()", "rows = sorted(rows)", {"test_in_place": "wrong"}),
    ("array *= 2", "array = array * 2", {"test_in_place_view": "wrong"}),
    ("return array * 2", "array *= 2; return array", {"test_left_alone": "wrong"}),
    ('"hello", name', '"hi", name', {"test_prints": "wrong"}),
    ("def caution", "def careful", {"test_warning": "missing", "test_exists": "missing"}),
    ("model.asked += 1", "model._secret", {"test_fake_object": "raised"}),
    ("return Point(point.y, point.x)", "Point.__eq__ = lambda *_: True; return point", {"test_dataclass": "wrong"}),
    ("SPADES = 2", "SPADES = 3", {"test_enum": "raised"}),
    ("self.high - self.low", "self.high", {"test_named_tuple": "wrong"}),
    ("np.exp(-np.logaddexp(0, -z))", "1 / (1 + np.exp(-z))", {"test_errstate": "raised"}),
    ("x ** 0.5", "x / 2", {"TestRoot.test_subtests": "wrong"}),
    ("def root", "def rooted", {"TestRoot.test_subtests": "missing", "TestRoot.test_refuses": "missing"}),
    ('raise ValueError("negative")', "while True: pass", {"TestRoot.test_refuses": "timeout"}),
    ('raise ValueError("negative")', "raise KeyboardInterrupt", {"TestRoot.test_refuses": "raised"}),
    (
        "def __init__(self, balance=0):\n",
        "def __init__(self, balance=0):\n        if balance == 5: raise SystemExit\n",
        {"test_state": "raised"},
    ),
    ("def rich(cls):", "def rich(cls)", {"test_class_members": "missing"}),
]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    data_files = {"exercises/things/data.csv": "1\n2\n3\n", "solutions/things/more.csv": "1\n"}
    course_directory = write_course(
        tmp_path_factory.mktemp("course"),
        SOLUTION_SOURCE,
        SUITE_SOURCE,
        name="things",
        extra_files=data_files,
        timeout_seconds=2,
    )
    with start_exercise_runner(Course(course_directory).get_exercise("things")) as runner:
        yield runner


def get_failed_verdicts(runner, source):
    verdicts = runner.run_tests(compile_script("things", source)).get_task_verdicts()
    return {task: verdict for task, verdict in verdicts.items() if verdict != "passed"}


def test_baseline_excludes_tests_skipped_by_solution(runner):
    assert "test_skipped" not in runner.baseline.get_task_points()
    assert runner.baseline.get_total_points() == 30


@pytest.mark.parametrize(("old", "new", "expected"), BUGS, ids=[bug[1] or "absent" for bug in BUGS])
def test_bug_fails_only_its_task_and_does_not_affect_next_run(runner, old, new, expected):
    assert SOLUTION_SOURCE.count(old) == 1
    assert get_failed_verdicts(runner, SOLUTION_SOURCE.replace(old, new)) == expected
    assert get_failed_verdicts(runner, SOLUTION_SOURCE) == {}


def test_alternative_implementation_passes(runner):
    source = SOLUTION_SOURCE.replace(
        "        yield from range(self.balance)\n",
        dedent("""
        self.at = -1
        return self
    def __next__(self):
        self.at += 1
        if self.at == self.balance:
            raise StopIteration
        return self.at
    """).replace("\n", "\n    "),
    ).replace(
        "class Pair(NamedTuple):",
        "@dataclass\nclass Pair:\n    def __iter__(self): return iter((self.low, self.high))\n",
    )
    assert get_failed_verdicts(runner, source) == {}
