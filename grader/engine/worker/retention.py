"""Finds the arguments and results of a call that the submission still refers to, by their reference counts."""

import sys
from typing import Any

import numpy as np


def _count_references(objects: list[Any], index: int) -> int:
    return sys.getrefcount(objects[index])


def _count_base_references(array: np.ndarray) -> int:
    return sys.getrefcount(array.base)


# Measured, because the interpreter's own temporary references differ between versions of Python.
_UNSHARED_COUNT = _count_references([[]], 0)
_UNSHARED_BASE_COUNT = _count_base_references(np.zeros(2)[:1])


def release_unretained_objects(objects: list[Any], start_index: int) -> list[int]:
    """Replace with None each of `objects` that nothing else refers to, and return the indexes of the others.

    A view counts as retained if its memory can be reached through another array. `start_index` is the first index.
    """
    view_indexes, candidate_indexes = [], []
    for index in range(start_index, len(objects)):
        is_view = type(objects[index]) is np.ndarray and objects[index].base is not None
        if is_view and _count_base_references(objects[index]) > _UNSHARED_BASE_COUNT:
            view_indexes.append(index)
        else:
            candidate_indexes.append(index)
    while candidate_indexes:  # releasing a container releases its elements
        remaining_indexes = []
        for index in candidate_indexes:
            if _count_references(objects, index) > _UNSHARED_COUNT:
                remaining_indexes.append(index)
            else:
                objects[index] = None
        if len(remaining_indexes) == len(candidate_indexes):
            break
        candidate_indexes = remaining_indexes[::-1]
    return sorted(view_indexes + candidate_indexes)
