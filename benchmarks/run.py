"""Run the named benchmarks, or all of them. The exit status is 1 if a target is missed.

`grading` and `course` consist of rows, which can also be named. Only rows use --rounds and the class sizes.
Peer tools are installed under .benchmark/, each in a separate virtual environment.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import command_timings
import grading
from harness import Measurement, Options

ROW_GROUPS = {"grading": grading.ROWS, "course": command_timings.ROWS}
ROWS = grading.ROWS | command_timings.ROWS
# Imported on demand, because some of them import large libraries.
BENCHMARK_MODULES = {
    "scale": "scale",
    "mutants": "mutation_testing",
    "check": "check_command",
    "library": "reference_library",
    "review": "review_page",
}


def parse_arguments() -> argparse.Namespace:
    groups = "".join(f"\nrows of {group}: {', '.join(rows)}" for group, rows in ROW_GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"benchmarks: {', '.join([*ROW_GROUPS, *BENCHMARK_MODULES])}{groups}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=[*ROW_GROUPS, *BENCHMARK_MODULES])
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="the number of rounds (default: 3)")
    parser.add_argument("--students", type=int, metavar="N", help="the class size (default: depends on the row)")
    parser.add_argument("--peer-students", type=int, metavar="N", help="how many of them the other graders grade")
    parser.add_argument("--cpu", type=int, choices=sorted(os.sched_getaffinity(0)), help="use only this CPU")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.names) - {*ROW_GROUPS, *ROWS, *BENCHMARK_MODULES}:
        parser.error(f"unknown names: {', '.join(sorted(unknown_names))}\n{parser.epilog}")
    return arguments


def run_benchmark(name: str, options: Options) -> list[Measurement]:
    print(f"\n{name}")
    with tempfile.TemporaryDirectory() as directory:
        if name in ROWS:
            return list(ROWS[name](name, Path(directory), options) or ())
        return list(importlib.import_module(BENCHMARK_MODULES[name]).run_benchmark(Path(directory)))


def main() -> int:
    arguments = parse_arguments()
    if arguments.cpu is not None:
        os.sched_setaffinity(0, {arguments.cpu})
    sys.stdout.reconfigure(line_buffering=True)
    print(f"Python {platform.python_version()}, NumPy {version('numpy')}, pytest {version('pytest')}")
    options = Options(arguments.rounds, arguments.students, arguments.peer_students)
    names = [name for selection in arguments.names for name in ROW_GROUPS.get(selection, [selection])]
    measurements = [measurement for name in names for measurement in run_benchmark(name, options)]
    print()
    for measurement in measurements:
        status = "" if measurement.is_target_met else "MISSED"
        print(f"{measurement.description:60}{measurement.value:8.2f}  {measurement.target:14}{status}")
    return int(not all(measurement.is_target_met for measurement in measurements))


if __name__ == "__main__":
    sys.exit(main())
