"""Utilities for installing peer tools, timing commands and comparing measurements with their targets."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent
GRADER_COMMAND = (sys.executable, "-m", "grader")


class CommandResult(NamedTuple):
    seconds: float
    output: str


class GradingResult(NamedTuple):
    seconds: float
    scores: dict[str, float]


class Options(NamedTuple):
    """The command-line options of a row. A student count of None selects the row's default."""

    round_count: int
    student_count: int | None
    peer_student_count: int | None


class Measurement(NamedTuple):
    description: str
    value: float
    target: str
    is_target_met: bool


def compare_to_minimum(description: str, value: float, target: float) -> Measurement:
    return Measurement(description, value, f"at least {target:g}", value >= target)


def compare_to_maximum(description: str, value: float, target: float) -> Measurement:
    return Measurement(description, value, f"at most {target:g}", value <= target)


def format_median(values: list[float], number_format: str) -> str:
    """Return the median of `values` followed by their range, such as "2.0 (1.8 to 2.3)"."""
    return f"{median(values):{number_format}} ({min(values):{number_format}} to {max(values):{number_format}})"


def install_environment(name: str, *packages: str) -> Path:
    """Install `packages` into the virtual environment .benchmark/`name` once, and return its bin directory."""
    directory = REPOSITORY_ROOT / ".benchmark" / name
    if not (directory / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        subprocess.run([directory / "bin/python", "-m", "pip", "install", "--quiet", *packages], check=True)
        (directory / "ready").touch()
    return directory / "bin"


def start_command(directory: Path, *command: object, cpu_count: int | None = None) -> subprocess.Popen[str]:
    """Start `command` in `directory` on `cpu_count` CPUs (default: all), with its bin directory first on PATH."""
    allowed_cpus = sorted(os.sched_getaffinity(0))[:cpu_count]
    environment = os.environ | {"PATH": f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.Popen(
        list(map(str, command)),
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        preexec_fn=lambda: os.sched_setaffinity(0, allowed_cpus),
    )


def time_command(
    directory: Path, *command: object, cpu_count: int | None = None, allowed_statuses: tuple[int, ...] = (0,)
) -> CommandResult:
    """Run `command` and return its wall-clock time and output. Exit if its status is not in `allowed_statuses`."""
    start_time = time.perf_counter()
    with start_command(directory, *command, cpu_count=cpu_count) as process:
        output = process.communicate()[0]
    if process.returncode not in allowed_statuses:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    return CommandResult(time.perf_counter() - start_time, output)


def write_files(directory: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory
