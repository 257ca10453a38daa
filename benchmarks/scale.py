"""Benchmark of how `grader grade` scales: with a second core, with class size, and on unchanged submissions."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from coursework import NUMPY_WORKLOAD
from harness import Measurement, compare_to_maximum, compare_to_minimum, start_command, time_command
from workload import prepare_grade_command

LARGE_CLASS_SIZE = 2000
HUGE_CLASS_SIZE = 20_000


def measure_time_and_memory(directory: Path, student_count: int) -> tuple[float, float]:
    """Return the elapsed seconds and the peak megabytes of the process tree, counting shared pages once (PSS)."""
    command = prepare_grade_command(NUMPY_WORKLOAD, directory, student_count, "py", directory / f"out-{student_count}")
    start_time, peak_bytes = time.perf_counter(), 0
    with start_command(directory, *command, cpu_count=2) as process:
        root_process = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                process_tree = (root_process, *root_process.children(recursive=True))
                peak_bytes = max(peak_bytes, sum(member.memory_full_info().pss for member in process_tree))
            time.sleep(0.25)
    seconds = time.perf_counter() - start_time
    assert process.returncode == 0
    print(
        f"{student_count:,} scripts, 2 cores, with memory sampling: {seconds:.1f} s, {peak_bytes / 1e6:.0f} MB",
        flush=True,
    )
    return seconds, peak_bytes / 1e6


def run_benchmark(directory: Path) -> Iterator[Measurement]:
    def time_grading(cpu_count: int, output_directory: Path | None = None) -> float:
        output_directory = output_directory or Path(tempfile.mkdtemp(dir=directory))
        command = prepare_grade_command(NUMPY_WORKLOAD, directory, LARGE_CLASS_SIZE, "py", output_directory)
        return time_command(directory, *command, cpu_count=cpu_count).seconds

    timings = [(time_grading(cpu_count=1), time_grading(cpu_count=2)) for _ in range(3)]
    one_core_seconds, two_core_seconds = map(median, zip(*timings, strict=True))
    large_class_seconds, _ = measure_time_and_memory(directory, LARGE_CLASS_SIZE)
    regrade_seconds = time_grading(2, directory / f"out-{LARGE_CLASS_SIZE}")
    print(
        f"{LARGE_CLASS_SIZE:,} scripts: {one_core_seconds:.1f} s on one core, {two_core_seconds:.1f} s on two, "
        f"{regrade_seconds:.2f} s unchanged",
        flush=True,
    )
    huge_class_seconds, peak_megabytes = measure_time_and_memory(directory, HUGE_CLASS_SIZE)
    yield compare_to_minimum(
        f"Two cores vs. one, {LARGE_CLASS_SIZE:,} scripts", one_core_seconds / two_core_seconds, 1.7
    )
    yield compare_to_minimum(
        f"Regrading {LARGE_CLASS_SIZE:,} unchanged, vs. the first run", two_core_seconds / regrade_seconds, 10
    )
    yield compare_to_maximum(
        f"Time for {HUGE_CLASS_SIZE:,} vs. {LARGE_CLASS_SIZE:,}", huge_class_seconds / large_class_seconds, 11
    )
    yield compare_to_maximum(f"Megabytes for {HUGE_CLASS_SIZE:,}", peak_megabytes, 500)
