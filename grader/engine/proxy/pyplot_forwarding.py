"""Makes a suite's calls to `matplotlib.pyplot` act on the worker's figures, as they would in one process."""

import importlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager

from grader.engine.proxy.proxies import Connection, FunctionProxy
from grader.engine.rpc.attribute_patches import replace_attributes

PYPLOT_MODULE = "matplotlib.pyplot"
_LOCAL_FUNCTIONS = ("get_cmap", "imread", "switch_backend")  # they use no figure


@contextmanager
def forward_pyplot(connection: Connection) -> Iterator[None]:
    pyplot = importlib.import_module(PYPLOT_MODULE)
    names = [
        name
        for name, value in vars(pyplot).items()
        if inspect.isfunction(value) and value.__module__ == PYPLOT_MODULE and not name.startswith("_")
    ]
    originals = replace_attributes(
        [
            (pyplot, name, FunctionProxy(connection, pyplot, name, f"plt.{name}"))
            for name in names
            if name not in _LOCAL_FUNCTIONS
        ]
    )
    try:
        yield
    finally:
        replace_attributes(originals)
