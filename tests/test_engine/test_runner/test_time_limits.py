"""What counts against a time limit, and how a default limit grows."""

from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import write_course, write_files

BUSY_SOURCE = """
import time
def use_cpu(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
"""


def get_verdicts(course_directory, *sources):
    with start_exercise_runner(Course(course_directory).get_exercise("sums")) as runner:
        results = [runner.run_tests(compile_script("sums", source)) for source in sources]
    return [verdict for result in results for verdict in result.get_task_verdicts().values()]


def test_callbacks_do_not_count_against_limit(tmp_path):
    template = "import itertools\ndef integrate(f): return sum(map(f, {})) > 0\n"
    suite = "import sums\ndef test_it(): assert sums.integrate(lambda x: x)\n"
    course_directory = write_course(tmp_path, template.format("range(9)"), suite, timeout_seconds=0.2)
    sources = template.format("range(8000)"), template.format("itertools.count()")
    assert get_verdicts(course_directory, *sources) == ["passed", "timeout"]


def test_importing_allowed_package_does_not_count_against_limit(tmp_path):
    solution, suite = "def f(): return 1\n", "import sums\ndef test_it(): assert sums.f() == 1\n"
    course_directory = write_course(tmp_path, solution, suite, config='imports = ["scipy"]', timeout_seconds=0.1)
    source = "def f():\n    import scipy.signal\n    return 1\n"
    assert get_verdicts(course_directory, source) == ["passed"]


def test_default_limit_grows_with_solution_and_top_level_code_has_its_own(tmp_path):
    template = BUSY_SOURCE + "use_cpu({})\ndef f(): return use_cpu({})\n"
    course_directory = write_course(tmp_path, template.format(0, 0.4), "import sums\ndef test_it(): sums.f()\n")
    write_files(course_directory, {"solutions/sums/exercise.toml": ""})
    with start_exercise_runner(Course(course_directory).get_exercise("sums")) as runner:
        result = runner.run_tests(compile_script("sums", template.format(2.2, 2.2)))
    assert (result.skipped, result.get_failed_tasks()) == ((), set())
