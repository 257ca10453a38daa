"""Benchmark of `grader grade` against one pytest process per student, nbgrader, otter-grader and a plain execution.

Each timing covers a whole command on one core, with its default settings and a new output directory, and is divided
by its number of students. Nothing is subtracted. The peers grade only the first students of the class, because their
time per student hardly falls with its size. Machine speed drifts, so each round runs Mendlab and then each peer, and
gives one ratio. Every grader must give the scores that follow from the bugs in the submissions.
"""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from coursework import WORKLOADS, Workload
from harness import (
    Measurement,
    Options,
    compare_to_maximum,
    compare_to_minimum,
    format_median,
    time_command,
    write_files,
)
from third_party_graders import NBGRADER, OTTER, PYTEST_LOOP, Peer
from workload import check_scores, make_script, make_submission_cells, run_mendlab, write_data_files


class Comparison(NamedTuple):
    workload_name: str
    suffix: str
    student_count: int
    peers: tuple[Peer, ...]
    target_speedup: float
    # If true, the peers grade the whole class too.
    has_equal_class_sizes: bool = False


def time_mendlab(workload: Workload, directory: Path, student_count: int, suffix: str) -> float:
    """Return Mendlab's seconds per student."""
    result = run_mendlab(workload, directory, student_count, suffix)
    check_scores(workload, "Mendlab", student_count, result.scores)
    return result.seconds / student_count


def time_peer(peer: Peer, workload: Workload, directory: Path, student_count: int) -> float:
    """Return the peer's seconds per student."""
    result = peer.run(workload, Path(tempfile.mkdtemp(dir=directory)), student_count)
    check_scores(workload, peer.name, student_count, result.scores)
    return result.seconds / student_count


def print_timings(grader_name: str, student_count: int, timings: list[float]) -> None:
    milliseconds = format_median([1000 * seconds for seconds in timings], ",.1f")
    print(f"  {grader_name}, class of {student_count}: {milliseconds} ms per student")


def compare_with_peers(comparison: Comparison, name: str, directory: Path, options: Options) -> Iterator[Measurement]:
    workload = WORKLOADS[comparison.workload_name]
    student_count = options.student_count or comparison.student_count
    peer_student_counts = dict.fromkeys(comparison.peers, student_count)
    if not comparison.has_equal_class_sizes:
        for peer in comparison.peers:
            requested_count = options.peer_student_count or peer.default_student_count
            peer_student_counts[peer] = min(student_count, max(requested_count, peer.minimum_student_count))

    own_timings, peer_timings = [], {peer: [] for peer in comparison.peers}
    for _ in range(options.round_count):
        own_timings.append(time_mendlab(workload, directory, student_count, comparison.suffix))
        for peer, timings in peer_timings.items():
            timings.append(time_peer(peer, workload, directory, peer_student_counts[peer]))

    print_timings("Mendlab", student_count, own_timings)
    for peer, timings in peer_timings.items():
        speedups = [peer_seconds / own_seconds for peer_seconds, own_seconds in zip(timings, own_timings, strict=True)]
        print_timings(peer.name, peer_student_counts[peer], timings)
        print(f"  Speedup over {peer.name}: {format_median(speedups, '.1f')}, with equal scores")
        yield compare_to_minimum(f"{name}, vs. {peer.name}", median(speedups), comparison.target_speedup)


def compare_with_plain_execution(name: str, directory: Path, options: Options) -> Iterator[Measurement]:
    """Compare grading a correct notebook with running its cells as a script, without a kernel or tests."""
    workload, student_count = WORKLOADS["slow-cells"], options.student_count or 3
    write_files(write_data_files(workload, directory), {"cells.py": make_script(make_submission_cells(workload, 0))})
    own_timings, plain_timings = [], []
    for _ in range(options.round_count):
        own_timings.append(time_mendlab(workload, directory, student_count, "ipynb"))
        plain_timings.append(time_command(directory, sys.executable, "cells.py", cpu_count=1).seconds)
    ratios = [own / plain for own, plain in zip(own_timings, plain_timings, strict=True)]
    print_timings("Mendlab", student_count, own_timings)
    print_timings("Plain execution", 1, plain_timings)
    print(f"  Time relative to one execution: {format_median(ratios, '.2f')}")
    yield compare_to_maximum(f"{name}, time relative to one execution", median(ratios), 1.2)


COMPARISONS = {
    "numpy-notebooks": Comparison("numpy", "ipynb", 500, (NBGRADER, OTTER), 100),
    "numpy-scripts": Comparison("numpy", "py", 500, (PYTEST_LOOP,), 30),
    "stateful": Comparison("stateful", "py", 500, (PYTEST_LOOP,), 20),
    "pandas-scripts": Comparison("pandas", "py", 200, (PYTEST_LOOP,), 30),
    "pandas-notebooks": Comparison("pandas", "ipynb", 200, (NBGRADER, OTTER), 30),
    "small-class": Comparison("numpy", "ipynb", 30, (NBGRADER,), 40, has_equal_class_sizes=True),
}
ROWS = {name: partial(compare_with_peers, comparison) for name, comparison in COMPARISONS.items()}
ROWS["slow-cells"] = compare_with_plain_execution
