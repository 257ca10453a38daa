"""Finds which variables hold the training part and the test part of the same data."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from grader.mutation.operators.call_editing import get_function_name, get_method_name
from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import get_positional_arguments

# Each word for the held-out part, with the words that programmers pair with it.
_TRAINING_WORDS = {
    **dict.fromkeys(("test", "val", "valid", "validation", "holdout", "dev", "eval"), ("train", "training")),
    **dict.fromkeys(("te", "ts", "va", "tst"), ("tr", "trn")),
    "testing": ("training",),
    "Test": ("Train",),
}
_TEST_SET_WORD = re.compile("|".join(sorted(_TRAINING_WORDS, key=len, reverse=True)))


class DataSplit(NamedTuple):
    training_name: str
    test_name: str
    source_name: str = ""  # the variable that was split, if it is known


def find_splits(node: cst.CSTNode, module: ParsedModule) -> list[DataSplit]:
    """Return the pairs of variables that are both defined where `node` is evaluated."""
    names = module.find_visible_names(node)
    splits = [split for split in _iter_unpacked_splits(node, module) if {*split[:2]} <= names]
    unpacked_names = {split.test_name for split in splits}
    for name in sorted(names - unpacked_names):
        training_names = (
            name[: match.start()] + word + name[match.end() :]
            for match in _TEST_SET_WORD.finditer(name)
            for word in _TRAINING_WORDS[match[0]]
        )
        if training_name := next((candidate for candidate in training_names if candidate in names), ""):
            splits.append(DataSplit(training_name, name))
    return splits


def _iter_unpacked_splits(node: cst.CSTNode, module: ParsedModule) -> Iterator[DataSplit]:
    """Yield the pairs that `train_test_split` or a splitter's `split` assigns, whatever their names."""
    for targets in module.get_nodes(cst.Tuple):
        if module.scope_names[targets] not in ("", module.scope_names[node]):
            continue
        names = [module.get_text(element.value) for element in targets.elements]
        match module.parents[targets]:
            case cst.AssignTarget() as target:
                call = cst.ensure_type(module.parents[target], cst.Assign).value
                if isinstance(call, cst.Call) and get_function_name(call, module, "sklearn") == "train_test_split":
                    sources = get_positional_arguments(call)
                    for source, training_name, test_name in zip(sources, names[::2], names[1::2], strict=False):
                        is_intact = isinstance(source, cst.Name) and source.value not in names
                        yield DataSplit(training_name, test_name, module.get_text(source) if is_intact else "")
            case cst.For(iter=call) | cst.CompFor(iter=call) if get_method_name(call, module) == "split":
                if len(names) == 2:
                    yield DataSplit(*names)


def find_reads(node: cst.CSTNode, module: ParsedModule, names: set[str]) -> list[cst.Name]:
    """Return each use in `node` of one of the variables `names`."""
    return [name for name in module.iter_descendant_names(node) if name.value in names]
