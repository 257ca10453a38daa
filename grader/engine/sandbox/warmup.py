"""Runs sample requests before the first fork, so that workers inherit what Python and NumPy cache on first use."""

import io
import marshal
import os
import pickle
import sys

from grader.engine.worker.server import RpcServer

_ITERATION_COUNT = 10  # enough for the interpreter to specialize the bytecode
_SAMPLE_STATEMENTS = (
    "import numpy as np",
    """
def sample(x, y):
    x, y = np.asarray(x, dtype=float), np.array(y)
    counts = int(np.sum((x > 0) & (y == 1))), np.mean(x == y), np.unique(y), np.max(x)
    return counts, np.sqrt(np.sum(np.abs(x - y) ** 2)), np.exp(0.5 * x + x / (x @ x))[1:], np.argsort(x)
""",
)


def warm_up() -> None:
    modules = {"sample": [(0, marshal.dumps(compile(source, "", "exec"))) for source in _SAMPLE_STATEMENTS]}
    load_request = pickle.dumps(("load", None, "sample", (modules, set(), ()), {}))
    call_request = pickle.dumps(("call", None, "sample", ([0.5, 1.0], [0, 1]), {}))
    original_meta_path = sys.meta_path[:]
    with open(os.devnull, "wb") as null_file:  # noqa: PTH123
        server = RpcServer({"numpy"})
        server.set_descriptors(-1, null_file.fileno())
        for request in (load_request, call_request) * _ITERATION_COUNT:
            server.handle_request(io.BytesIO(request), {"seed": 0, "live_object_ids": []})
    sys.meta_path[:] = original_meta_path
    del sys.modules["sample"]
