"""Benchmark of `reference` against scikit-learn, and of random learning against a sequential loop.

Both implementations run alternately on one thread with input validation enabled, and their results must agree before
they are timed. Each figure is the minimum CPU time over several rounds.
"""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sklearn
from harness import Measurement, compare_to_minimum
from sklearn import metrics as sklearn_metrics
from threadpoolctl import threadpool_limits

from reference import metrics, random_learning, roc, wrangling

ROUND_COUNT = 7


class BenchmarkCase(NamedTuple):
    name: str
    min_speedup: int
    reference_function: Callable[[], object]
    baseline_function: Callable[[], object]
    call_count: int = 1  # calls per timing


def train_sequentially(X: np.ndarray, y: np.ndarray, seed: int) -> tuple[float, int]:
    """Run naive random learning, evaluating one trial at a time with NumPy."""
    rng, best_accuracy, trial_count = np.random.default_rng(seed), 0.0, 0
    while best_accuracy < 1:
        trial_count += 1
        weights = rng.random(X.shape[1]).round(2)
        best_accuracy = max(best_accuracy, np.mean((X @ weights > 0.5 + 1e-12) == y))
    return best_accuracy, trial_count


def iter_benchmark_cases() -> Iterator[BenchmarkCase]:
    for row_count, call_count, min_speedups in [(1_000_000, 1, (8, 3, 15, 10)), (100, 50, (15, 15, 15, 15))]:
        rng = np.random.default_rng(0)
        y = rng.integers(0, 2, row_count)
        scores = rng.normal(size=row_count) + y
        predicted = (scores > 0.5).astype(int)
        comparisons = [
            ("AUC", roc.roc_auc, sklearn_metrics.roc_auc_score, scores),
            ("ROC curve", roc.roc_curve, partial(sklearn_metrics.roc_curve, drop_intermediate=False), scores),
            ("F1", metrics.f1, sklearn_metrics.f1_score, predicted),
            ("Confusion matrix", metrics.confusion_matrix, sklearn_metrics.confusion_matrix, predicted),
        ]
        for (name, reference_function, baseline_function, model_output), min_speedup in zip(
            comparisons, min_speedups, strict=True
        ):
            yield BenchmarkCase(
                f"{name}, {row_count:,} rows",
                min_speedup,
                partial(reference_function, y, model_output),
                partial(baseline_function, y, model_output),
                call_count,
            )
    X, y = wrangling.split_labels(wrangling.sample_data())
    sequential_loop = partial(train_sequentially, X, y, seed=0)
    yield BenchmarkCase(
        "Random learning, 10,000 rows", 100, lambda: random_learning.train(X, y, seed=0)[2:], sequential_loop
    )


def time_call_ms(function: Callable[[], object], call_count: int) -> float:
    return 1000 * timeit.timeit(function, timer=time.process_time, number=call_count) / call_count


def run_benchmark(directory: Path) -> Iterator[Measurement]:
    print(f"scikit-learn {sklearn.__version__}")
    with threadpool_limits(1):
        for case in iter_benchmark_cases():
            np.testing.assert_allclose(case.reference_function(), case.baseline_function())
            functions = (case.reference_function, case.baseline_function)
            timings = [[time_call_ms(function, case.call_count) for function in functions] for _ in range(ROUND_COUNT)]
            reference_ms, baseline_ms = np.min(timings, axis=0)
            print(f"{case.name:34}{reference_ms:10.3f} ms vs. {baseline_ms:9.3f} ms")
            yield compare_to_minimum(case.name, baseline_ms / reference_ms, case.min_speedup)
