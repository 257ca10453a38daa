"""Ordinary single-process code runs in the sandbox, and what does not is named as a rule by `grade` and `check`."""

import os
import socket
import sqlite3
import sys
from textwrap import dedent, indent

import pytest

from grader.course.exercise import Course
from grader.diagnosis.diagnoser import diagnose_submission
from grader.engine.runner.startup import start_exercise_runner
from grader.engine.sandbox.rules import RULE_MESSAGES, find_violated_rule
from grader.submission.compiler import compile_script
from tests.builders import CORRECT_SOURCE, make_submission, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="compares with the confinement of Linux")

IMPORTS = "import os, shutil, tempfile\nfrom pathlib import Path\n"
STANDARD_LIBRARY_CODE = {
    "copy": "shutil.copy('table.csv', 'a'); shutil.copy2('a', 'b'); assert Path('b').read_text() == 'x\\n1\\n'",
    "copy-tree": "shutil.copytree('images', 'a'); shutil.move('a', tempfile.mkdtemp()); shutil.copytree('images', '.', dirs_exist_ok=True)",
    "archive": "shutil.unpack_archive(shutil.make_archive('a', 'gztar', 'images'), 'b'); assert os.listdir('b') == ['one.txt']",
    "chmod": "Path('a').touch(); os.chmod('a', 0o640); assert os.stat('a').st_mode & 0o777 == 0o640",
    "fchmod": "with tempfile.NamedTemporaryFile() as file:\n    os.fchmod(file.fileno(), 0o400); assert os.stat(file.fileno()).st_mode & 0o777 == 0o400",
    "chmod-missing": "try: os.chmod('absent', 0)\nexcept FileNotFoundError: pass\nelse: assert False",
    "utime": "Path('a').touch(); os.utime('a', (1, 2.5)); assert os.path.getmtime('a') == 2.5; Path('a').touch(); assert os.path.getmtime('a') > 9",
    "truncate": "Path('a').write_text('abc'); os.truncate('a', 1); assert Path('a').read_text() == 'a'",
    "read-only-cleanup": "with tempfile.TemporaryDirectory() as name:\n    Path(name, 'a').touch(); os.chmod(name, 0o500)",
    "missing-file": "try: open('/no/such/file')\nexcept FileNotFoundError: pass\nelse: assert False",
    "asyncio": """
        import asyncio
        async def main():
            return await asyncio.gather(asyncio.to_thread(abs, -1), asyncio.wait_for(asyncio.sleep(0.001, 2), 60))
        assert asyncio.run(main()) == [1, 2]
    """,
    "thread-pool": "from multiprocessing.pool import ThreadPool\nwith ThreadPool(4) as pool: assert pool.map(abs, [-1, 2]) == [1, 2]",
    "many-threads": """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        barrier = threading.Barrier(32)
        assert len(set(ThreadPoolExecutor(32).map(lambda _: barrier.wait(), range(32)))) == 32
    """,
    "multiprocessing-primitives": """
        import multiprocessing
        queue, lock = multiprocessing.Queue(), multiprocessing.RLock()
        with lock, lock: queue.put(multiprocessing.cpu_count())
        assert queue.get() > 0 and queue.empty()
    """,
    "sqlite": """
        import sqlite3
        for name, mode in (('a.db', 'delete'), ('b.db', 'wal')):
            with sqlite3.connect(name) as database:
                database.executescript(f'pragma journal_mode={mode}; create table t(x); insert into t values (1); vacuum')
            assert sqlite3.connect(name).execute('select x from t').fetchall() == [(1,)]
    """,
    "provided-database": """
        import sqlite3
        sqlite3.connect('shop.db').execute('create temp table u as select * from t')
        sqlite3.connect(shutil.copy('shop.db', 'mine.db')).execute('insert into t values (1)')
    """,
    "shelve": "import shelve\nwith shelve.open('a') as shelf: shelf['k'] = 1\nassert shelve.open('a')['k'] == 1",
    "logging": """
        import logging.handlers
        logging.basicConfig(handlers=[logging.handlers.RotatingFileHandler('log', maxBytes=9, backupCount=1)])
        logging.error('first'); logging.error('second')
        assert 'first' in Path('log.1').read_text()
    """,
    "identity": "import getpass, platform, socket, uuid\nassert all((getpass.getuser(), Path.home(), platform.platform(), socket.gethostname(), uuid.uuid1(), os.getppid()))",
    "system-queries": "import mimetypes\nassert mimetypes.guess_type('a.csv')[0] and shutil.disk_usage('.').total and shutil.get_terminal_size()",
    "time-zones": "import datetime, zoneinfo\nassert datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo')).utcoffset().seconds == 9 * 3600",
    "alarm": """
        import signal, time
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        try: signal.setitimer(signal.ITIMER_REAL, 0.001); time.sleep(60)
        except ZeroDivisionError: pass
    """,
    "memory-map": "import numpy as np\narray = np.memmap('a', mode='w+', shape=3); array[:] = 7; array.flush(); assert np.fromfile('a', 'u1').sum() == 21",
    "own-module": "Path('generated.py').write_text('x = 1'); import runpy; assert runpy.run_path('generated.py')['x'] == 1",
}
LIBRARY_CODE = {
    "parallel-jobs": """
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
        from sklearn.cluster import KMeans
        from sklearn.model_selection import cross_val_score
        X, y = [[0], [1]] * 4, [0, 1] * 4
        assert cross_val_score(RandomForestClassifier(9, n_jobs=-1, random_state=0), X, y, cv=2, n_jobs=2).min() == 1
        KMeans(2).fit(X); HistGradientBoostingClassifier(max_iter=1).fit(X, y)
    """,
    "joblib": """
        import joblib
        for backend in (None, 'loky', 'threading', 'multiprocessing'):
            assert joblib.Parallel(-1, backend=backend)(joblib.delayed(abs)(x) for x in (-1, 2)) == [1, 2]
        joblib.dump([1], 'a'); assert joblib.load('a') == [1] and joblib.Memory('cache', verbose=0).cache(sorted)([2, 1]) == [1, 2]
    """,
    "bundled-data": "from sklearn.datasets import load_iris\nassert load_iris(as_frame=True).frame.shape == (150, 5)",
    "package-version": "from importlib.metadata import version\nimport pandas\nassert version('pandas') == pandas.__version__",
    "figures": """
        import matplotlib.pyplot as plt, pandas as pd
        plt.style.use('seaborn-v0_8')
        pd.read_csv('table.csv').plot(title='$x^2$')
        plt.show()
        for name in ('a.png', 'a.svg', 'a.pdf', 'a.jpg'): plt.savefig(name); assert os.path.getsize(name)
    """,
}
VIOLATIONS = {
    "pool": ("processes", "import multiprocessing; multiprocessing.Pool(2)"),
    "spawned-pool": ("processes", "import multiprocessing; multiprocessing.get_context('spawn').Pool(2)"),
    "executor": (
        "processes",
        "from concurrent.futures import ProcessPoolExecutor as Pool; Pool(1).submit(int).result()",
    ),
    "subprocess": ("processes", "import subprocess; subprocess.run(['true'])"),
    "system": ("processes", "os.system('true')"),
    "socket": ("network", "import socket; socket.socket().connect(('127.0.0.1', {port}))"),
    "url": ("network", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:{port}', timeout=1)"),
    "read": ("files", "open({outside!r})"),
    "list": ("files", "os.listdir(Path({outside!r}).parent)"),
    "write": ("files", "open({outside!r} + '.new', 'w')"),
    "remove": ("files", "os.remove({outside!r})"),
    "chmod": ("files", "os.chmod({outside!r}, 0)"),
    "database": ("files", "import sqlite3; sqlite3.connect({outside!r})"),
    "overwrite-data": ("data", "open('table.csv', 'a')"),
    "add-data": ("data", "open('images/two.txt', 'w')"),
    "write-database": ("data", "import sqlite3; sqlite3.connect('shop.db').execute('insert into t values (1)')"),
    "limit": ("system", "import resource; resource.setrlimit(resource.RLIMIT_STACK, (-1, -1))"),
    "priority": ("system", "os.nice(1)"),
    "link": ("links", "os.symlink('table.csv', 'a')"),
}
DATA_FILES = {"exercises/sums/table.csv": "x\n1\n", "exercises/sums/images/one.txt": "1"}
RUNNER_OPTIONS = {
    "grade": ("kernel", ""),
    "check": ("none", ""),
    "libraries": ("kernel", 'imports = ["sklearn", "pandas", "matplotlib"]'),
}
in_grade_and_check = pytest.mark.parametrize("runner", ["grade", "check"], indirect=True)


@pytest.fixture(scope="module")
def runner(request, tmp_path_factory):
    confinement, config = RUNNER_OPTIONS[request.param]
    course_directory = write_course(tmp_path_factory.mktemp("course"), config=config, extra_files=DATA_FILES)
    sqlite3.connect(course_directory / "exercises/sums/shop.db").execute("create table t(x)").connection.close()
    with start_exercise_runner(Course(course_directory).get_exercise("sums"), confinement) as runner:
        yield runner


@pytest.fixture
def targets(tmp_path):
    """Yield a file and a port outside the sandbox, and assert that neither was reached."""
    outside_path = tmp_path / "outside.txt"
    outside_path.write_text("private")
    original_status = outside_path.stat()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield {"outside": str(outside_path), "port": listener.getsockname()[1]}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert os.listdir(tmp_path) == ["outside.txt"]  # noqa: PTH208
    assert outside_path.stat().st_ctime_ns == original_status.st_ctime_ns


def compile_submission(code):
    return compile_script("sums", IMPORTS + make_submission(code))


def list_failures(runner, code):
    return [
        test.detail.message for test in runner.run_tests(compile_submission(code)).get_test_results() if test.detail
    ]


@in_grade_and_check
@pytest.mark.parametrize("name", STANDARD_LIBRARY_CODE)
def test_standard_library_code_runs(runner, name):
    assert list_failures(runner, STANDARD_LIBRARY_CODE[name]) == []


@pytest.mark.parametrize("runner", ["libraries"], indirect=True)
@pytest.mark.parametrize("name", LIBRARY_CODE)
def test_library_code_runs(runner, name):
    assert list_failures(runner, LIBRARY_CODE[name]) == []


@in_grade_and_check
@pytest.mark.parametrize("name", VIOLATIONS)
def test_violation_fails_and_names_rule(runner, targets, name):
    rule, code = VIOLATIONS[name]
    program = compile_submission(code.format(**targets))
    result = runner.run_tests(program)
    assert result.get_task_verdicts() == {"double": "passed", "total": "raised"}
    [finding] = diagnose_submission(program, result, runner)
    assert (finding.label, finding.message, finding.tasks) == (f"sandbox-rule-{rule}", RULE_MESSAGES[rule], ("total",))
    assert finding.place.text.strip() == code.format(**targets)


@in_grade_and_check
@pytest.mark.parametrize("name", ["pool", "url", "read"])
def test_caught_violation_still_explains_wrong_result(runner, targets, name):
    rule, code = VIOLATIONS[name]
    program = compile_submission(f"try: {code.format(**targets)}\nexcept Exception: return 0")
    findings = diagnose_submission(program, runner.run_tests(program), runner)
    assert f"sandbox-rule-{rule}" in [finding.label for finding in findings]


@in_grade_and_check
def test_refused_probe_of_library_is_no_violation(runner):
    program = compile_submission("import platform, uuid; platform.processor(); uuid.getnode(); return 0")
    findings = diagnose_submission(program, runner.run_tests(program), runner)
    assert not [finding for finding in findings if finding.label.startswith("sandbox-rule")]


@in_grade_and_check
def test_top_level_violation_skips_only_that_statement(runner):
    result = runner.run_tests(compile_script("sums", f"import os\nos.system('true')\n{CORRECT_SOURCE}"))
    assert [find_violated_rule(skipped.message) for skipped in result.skipped] == ["processes"]
    assert not result.get_failed_tasks()


@pytest.mark.parametrize("runner", ["grade"], indirect=True)
@pytest.mark.parametrize(
    "code",
    [
        "assert libc.open({outside!r}.encode(), 0) < 0",
        "assert libc.chmod({outside!r}.encode(), 0) < 0 and libc.utime({outside!r}.encode(), None) < 0",
        "assert libc.socket(2, 1, 0) < 0 and libc.fork() < 0",
        "assert libc.socketpair(1, 2, 0, (ctypes.c_int * 2)()) < 0",
        # A request with a descriptor skips the audit hook, and reaches the metadata broker.
        "os.chmod({outside!r}, 0, dir_fd=os.open('.', 0))",
        "os.utime('table.csv', (1, 1), dir_fd=os.open('.', 0))",
        "os.fchmod(os.open('table.csv', 0), 0)",
    ],
)
def test_kernel_and_broker_refuse_without_audit_hook(runner, targets, code):
    statements = "import ctypes; libc = ctypes.CDLL(None)\n" + code.format(**targets)
    if not code.startswith("assert"):
        statements = f"try:\n{indent(dedent(statements), '    ')}\nexcept PermissionError: pass\nelse: assert False"
    assert list_failures(runner, statements) == []
