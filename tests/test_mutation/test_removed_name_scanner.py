import pkgutil
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.mutation.removed_name_scanner import find_removed_names
from grader.mutation.removed_names import REMOVED_NAMES


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy as np\nx = np.float(1)", [(2, "np.float", "float")]),
        ("import os, numpy as n\r\n\r\nn.trapz(y)", [(3, "n.trapz", "n.trapezoid")]),
        ("import numpy\nnumpy.math.exp(numpy.Inf)", [(2, "numpy.math", "math"), (2, "numpy.Inf", "numpy.inf")]),
        ("np.zeros(3, dtype=np.int)", [(1, "np.int", "int")]),
        ("from time import (\n  sleep,\n  clock as now)", [(3, "time.clock", "time.perf_counter")]),
        ('"""a\nb"""\nfor i in xrange(3:\n  print i', [(3, "xrange", "range")]),
        ("for k, v in table().iteritems(): pass", [(1, ".iteritems", ".items")]),
        ("s = '#'; self.d.has_key(1)", [(1, ".has_key", "key in mapping")]),
        ("reduce(f, xs)", [(1, "reduce", "functools.reduce")]),
    ],
)
def test_find_removed_names_reports_line_and_replacement(source, expected):
    assert find_removed_names(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "np.float64(1), np.bool, np.int_, np.ptp(a), np.add.reduce(a), np.matmul(a, b)",
        "# np.float\n'np.int'\n'''\nxrange(1)\n'''",
        "'''never closed\nnp.float",
        "import jax.numpy as np\nnp.float_",
        "from functools import reduce\nreduce(f, xs)",
        "from functools import *\nreduce(f, xs)",
        "xrange = range\nxrange(3)",
        "np.float = float\nnp.float(3)",
        "def f(time, reduce):\n    return reduce(time.clock)",
        "class D:\n    def iteritems(self): ...\nD().iteritems()",
        "import six, itertools\nsix.iteritems(d), itertools.product(a, b), shop.time.clock",
        "import collections.abc\ncollections.abc.Iterable",
        "from collections import abc as collections\ncollections.Iterable",
    ],
)
def test_find_removed_names_has_no_false_positives(source):
    assert find_removed_names(source) == []


@given(st.lists(st.sampled_from(["np.float", "xrange(", "import ", "from ", "'", '"""', "\\", "#", "\n", " ", "é"])))
def test_reported_name_is_on_reported_line_for_arbitrary_text(fragments):
    source = "".join(fragments)
    assert all(name in source.split("\n")[line_number - 1] for line_number, name, _ in find_removed_names(source))


def test_every_name_that_numpy_reports_as_removed_is_found():
    # `compat` is a private package, whose contents have no common replacement.
    for name in {*np.__expired_attributes__, *np.__former_attrs__} - {"compat"}:
        assert [text for _, text, _ in find_removed_names(f"np.{name}(x)")] == [f"np.{name}"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_numpy_lacks_each_removed_name_and_has_its_replacement():
    still_deprecated_names = {"trapz", "in1d", "row_stack", "disp"}  # in some supported releases
    for name, replacement in REMOVED_NAMES.items():
        if name.startswith("numpy."):
            assert name[6:] in still_deprecated_names or not hasattr(np, name[6:])
            for replacement_name in re.findall(r"numpy\.[\w.]+", replacement):
                assert pkgutil.resolve_name(replacement_name) is not None
