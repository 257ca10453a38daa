"""The state of the runner's process while a suite runs: import path, directories and output."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Iterator

from grader.engine.proxy.client import RpcClient
from grader.engine.runner.config import RunnerConfig


class _NullWriter(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def patch_process_state(config: RunnerConfig, client: RpcClient) -> Iterator[None]:
    """Make the proxy and the suite's helper modules importable, use the worker's directories, and discard output."""
    scratch, shadowed_module = client.sandbox.scratch, sys.modules.get(config.name)
    proxy_modules = client.module_proxy.modules
    original_state = sys.path[:], tempfile.tempdir, sys.stdout, sys.stderr
    # The submission can write to the working directory, so no relative entry may remain on the import path.
    sys.path[:] = [*config.helper_import_paths, *filter(os.path.isabs, sys.path), str(config.exercise_directory)]
    sys.modules.update(proxy_modules)
    tempfile.tempdir, sys.stdout, sys.stderr = scratch.temporary_directory, _NullWriter(), _NullWriter()
    try:
        with contextlib.chdir(scratch.working_directory):
            yield
    finally:
        sys.path[:], tempfile.tempdir, sys.stdout, sys.stderr = original_state
        for name in proxy_modules:
            sys.modules.pop(name, None)
        if shadowed_module:
            sys.modules[config.name] = shadowed_module
