"""Decides whether the baseline in an existing manifest is still valid, although recording it again differs a little."""

from math import isclose

import msgspec
from msgspec.structs import replace

from grader.course.config import DEFAULT_LOAD_TIMEOUT_SECONDS, DEFAULT_TIMEOUT_SECONDS
from grader.engine.runner.results import Baseline
from grader.engine.suite.test_spec import TestSpec

_TIME_TOLERANCE = 0.75  # relative to the larger limit


def is_equivalent_baseline(stored_json: msgspec.Raw, baseline: Baseline) -> bool:
    """Ignore the variation of measured times, and calls that only one of the two recorded."""
    try:
        stored = msgspec.json.decode(stored_json, type=Baseline)
    except msgspec.MsgspecError:
        return False
    return (
        (set(stored.interface.names), stored.interface.modules)
        == (set(baseline.interface.names), baseline.interface.modules)
        and _is_similar_limit(stored.load_timeout_seconds, baseline.load_timeout_seconds, DEFAULT_LOAD_TIMEOUT_SECONDS)
        and len(stored.tests) == len(baseline.tests)
        and all(map(_is_equivalent_spec, stored.tests, baseline.tests))
    )


def _is_equivalent_spec(stored: TestSpec, spec: TestSpec) -> bool:
    levels = spec.empty_result_levels
    return (
        replace(stored, timeout_seconds=spec.timeout_seconds, empty_result_levels=levels) == spec
        and _is_similar_limit(stored.timeout_seconds, spec.timeout_seconds, DEFAULT_TIMEOUT_SECONDS)
        and all(levels.get(label, digits) == digits for label, digits in stored.empty_result_levels.items())
    )


def _is_similar_limit(first_seconds: float | None, second_seconds: float | None, default_seconds: float) -> bool:
    return isclose(first_seconds or default_seconds, second_seconds or default_seconds, rel_tol=_TIME_TOLERANCE)
