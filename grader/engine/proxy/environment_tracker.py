"""Notices what a test changes around the submission: patched library names, variables and the working directory."""

import builtins
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from types import ModuleType
from typing import Any

import pytest

from grader.engine.proxy.proxies import is_proxy
from grader.engine.rpc.attribute_patches import ABSENT, Replacement, replace_attributes
from grader.engine.rpc.messages import Environment, Patch
from grader.engine.suite.pytest_adapter import get_last_patch

# A suite often assigns these without a patching tool.
_ALWAYS_WATCHED = ((builtins, "input"), (builtins, "print"), (sys, "stdin"), (sys, "argv"))
_OUTPUT_STREAMS = ("stdout", "stderr")  # the worker's output is written to whatever replaces them


class EnvironmentTracker:
    def __init__(self, module_name: str) -> None:
        self._module_name = module_name
        self._originals: dict[tuple[int, str], Replacement] = {}  # by the owner's id and the attribute's name
        self._is_tracking = False
        self._initial_variables: dict[str, str] = {}
        self.reset_worker_state()

    @contextmanager
    def track_changes(self) -> Iterator[None]:
        """Watch each attribute that `mock.patch` or `monkeypatch` replaces, until the block ends."""
        from unittest import mock

        patcher_class, monkeypatch_class = type(mock.patch.object(sys, "argv")), pytest.MonkeyPatch
        get_original, set_attribute = patcher_class.get_original, monkeypatch_class.setattr

        @wraps(get_original)
        def get_and_watch_original(patcher: Any) -> Any:
            self._watch_attribute(patcher.getter(), patcher.attribute)
            return get_original(patcher)

        @wraps(set_attribute)
        def set_and_watch_attribute(monkeypatch: Any, *args: Any, **kwargs: Any) -> None:
            set_attribute(monkeypatch, *args, **kwargs)
            self._watch_attribute(*get_last_patch(monkeypatch))

        self._originals = {}
        for owner, name in _ALWAYS_WATCHED:
            self._watch_attribute(owner, name)
        self._initial_variables = dict(os.environ)
        self.reset_worker_state()
        replacements: list[Replacement] = [
            (patcher_class, "get_original", get_and_watch_original),
            (monkeypatch_class, "setattr", set_and_watch_attribute),
        ]
        originals, self._is_tracking = replace_attributes(replacements), True
        try:
            yield
        finally:
            self._is_tracking = False
            # A patch that a test has left behind must not reach the grader or the next submission.
            replace_attributes([*originals, *self._originals.values()])
            for name, text in _subtract_variables(self._initial_variables, dict(os.environ)).items():
                if text is None:
                    del os.environ[name]
                else:
                    os.environ[name] = text

    def reset_worker_state(self) -> None:
        """Assume a new worker, which has none of the changes."""
        self._sent_state: tuple[object, ...] = ()
        self._sent_patches: list[Replacement] = []  # keeps the ids in `_sent_state` in use
        self._sent_variables = self._initial_variables

    def suspend_patches(self) -> list[Replacement]:
        """Restore the patched attributes, which the grader's own code may use. Return what applies them again."""
        if not self._is_tracking:
            return []
        return replace_attributes(
            [
                (owner, name, original)
                for owner, name, original in self._originals.values()
                if owner.__dict__.get(name, ABSENT) is not original
            ]
        )

    def collect_changes(self, patches: list[Replacement]) -> Environment | None:
        """Return the environment if the worker does not have it yet. `patches` is a result of `suspend_patches`."""
        if not self._is_tracking:
            return None
        # The raw dict is compared, since decoding each variable would take longer than the request.
        raw_variables, directory = dict(vars(os.environ)["_data"]), os.getcwd()  # noqa: PTH109
        state = ([(id(owner), name, id(value)) for owner, name, value in patches], raw_variables, directory)
        if state == self._sent_state:
            return None
        variables = dict(os.environ)
        changed_variables = _subtract_variables(variables, self._sent_variables)
        self._sent_state, self._sent_patches, self._sent_variables = state, patches, variables
        active_patches = [_describe_patch(*patch) for patch in patches if patch[2] is not ABSENT]
        return Environment(active_patches, changed_variables, directory)

    def _watch_attribute(self, owner: Any, name: str, *original: object) -> None:
        """`original` is given if the attribute has already been replaced."""
        if is_proxy(owner) or not isinstance(owner, ModuleType | type) or (owner is sys and name in _OUTPUT_STREAMS):
            return
        module_name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
        if module_name.partition(".")[0] != self._module_name:
            value = original[0] if original else vars(owner).get(name, ABSENT)
            self._originals.setdefault((id(owner), name), (owner, name, value))


def _describe_patch(owner: Any, name: str, value: object) -> Patch:
    if isinstance(owner, ModuleType):
        return Patch(owner.__name__, "", name, value)
    return Patch(owner.__module__, owner.__qualname__, name, value)


def _subtract_variables(variables: dict[str, str], earlier_variables: dict[str, str]) -> dict[str, str | None]:
    """Return the changes that turn `earlier_variables` into `variables`."""
    names = variables.keys() | earlier_variables.keys()
    return {name: variables.get(name) for name in names if variables.get(name) != earlier_variables.get(name)}
