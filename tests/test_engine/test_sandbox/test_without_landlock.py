"""`grade` on a kernel without Landlock: the reported cause, and `--run-as-nobody`."""

import errno
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader.engine.sandbox.landlock_support import describe_landlock_problem
from tests.builders import make_submission, read_results, write_class, write_course

EXEC_WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp as seccomp
syscall_filter = seccomp.SyscallFilter(seccomp.ALLOW)
syscall_filter.add_rule(seccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
syscall_filter.load()
os.execv(sys.executable, [sys.executable, "-m", "grader", *sys.argv[1:]])
"""
# This gives a mount namespace its own shared directories, which hold only the paths that the test needs. It also
# replaces the home directory, where the user nobody could not reach Python.
MOUNT_SCRIPT = """
for directory in /tmp /var/tmp /dev/shm /dev/mqueue /run/lock $HOME; do
    [ -d $directory ] || continue
    cd $directory
    mount -t tmpfs -o mode={mode} tmpfs $directory
    for path in {root_directory} {repository} {python}; do
        case $path in $directory/*)
            mkdir -p $path && mount --no-canonicalize --bind ".${{path#$directory}}" $path
        esac
    done
done
cd {repository}
exec "$@"
"""


@pytest.mark.parametrize(
    ("error_number", "release", "build", "has_seccomp_filter", "expected_text"),
    [
        (errno.EOPNOTSUPP, "6.1.0-18-amd64", "#1", True, "lsm="),
        (errno.ENOSYS, "4.4.0", "#1 SMP Sun Jan 10 15:06:54 PST 2016", False, "gVisor"),
        (errno.ENOSYS, "4.4.0-19041-Microsoft", "#1", False, "--set-version"),
        (errno.ENOSYS, "5.10.16.3-microsoft-standard-WSL2", "#1", False, "wsl --update"),
        (errno.ENOSYS, "4.18.0-553.el8_10.x86_64", "#1", False, "older than Landlock"),
        (errno.ENOSYS, "5.14.0-427.13.1.el9_4.x86_64", "#1", False, "RHEL 9.6"),
        (errno.EPERM, "6.8.0", "#1", True, "seccomp profile"),
        (errno.ENOSYS, "6.8.0", "#1", False, "CONFIG_SECURITY_LANDLOCK"),
    ],
)
def test_missing_landlock_is_explained(error_number, release, build, has_seccomp_filter, expected_text):
    assert expected_text in describe_landlock_problem(error_number, release, build, has_seccomp_filter)


@pytest.fixture
def root_directory():
    if sys.platform != "linux" or subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("needs root and a mount namespace")
    with tempfile.TemporaryDirectory() as name:  # other users cannot enter pytest's temporary directories
        Path(name).chmod(0o755)
        yield Path(name)


def test_run_as_nobody_requires_private_files_and_then_confines(root_directory):
    course_directory = write_course(root_directory / "course")
    suite_path = course_directory / "solutions/sums/test_hidden.py"
    probe = f"""
        import ctypes, os, shutil
        libc = ctypes.CDLL(None)
        assert os.getuid() == 65534 and libc.open({bytes(suite_path)}, 0) < 0 and libc.socket(2, 1, 0) < 0
        assert libc.mkdir(b'/var/tmp/sample', 0o700) < 0
        assert os.stat('..').st_mode & 0o777 == 0o710 and os.stat('..').st_gid == os.getgid() != 65534
        open('a', 'w').close(); shutil.copy2('a', 'b')
    """
    class_directory = write_class(root_directory / "class", {"s1": make_submission(probe)})
    arguments = ["grade", class_directory, "--course", course_directory, "--out", root_directory / "out"]

    def run_grader(*options, shared_mode="1777"):
        script = MOUNT_SCRIPT.format(
            mode=shared_mode,
            root_directory=root_directory,
            repository=Path(__file__).parents[3],
            python=f"{sys.prefix} {sys.base_prefix}",
        )
        command = ["unshare", "-m", "sh", "-ec", script, "sh", sys.executable, "-c", EXEC_WITHOUT_LANDLOCK]
        return subprocess.run([*command, *arguments, *options], capture_output=True, text=True).stderr

    assert "--run-as-nobody" in run_grader("--out", root_directory / "refused")
    assert f"chmod go-rwx {course_directory} {class_directory}`" in run_grader("--run-as-nobody")
    course_directory.chmod(0o700)
    class_directory.chmod(0o700)
    assert "chmod o-rw /tmp /var/tmp" in run_grader("--run-as-nobody")
    assert run_grader("--run-as-nobody", shared_mode="1771") == ""
    row = read_results(root_directory / "out")["s1"]
    assert (row["score"], row["confinement"]) == (2, "seccomp+user")
