"""The permissions and resource limits of a sandbox."""

from typing import Literal

from grader.core.models import FrozenStruct

# "kernel" requires Landlock and seccomp, and "best" uses them where they are available.
# "user" is for root in a dedicated container: the worker also runs as nobody, and file modes protect the secrets.
Confinement = Literal["kernel", "best", "user", "none"]

NOBODY_ID = 65534
MAX_SCRATCH_BYTES = 64 * 2**20
MAX_SCRATCH_FILES = 2000
MAX_OPEN_FILES = 48
MAX_THREADS = 64


class SandboxPolicy(FrozenStruct, frozen=True):
    confinement: Confinement
    memory_mb: int
    imports: tuple[str, ...] = ()
    data_paths: tuple[str, ...] = ()  # public files and directories, which appear in the worker's working directory
    preloaded_modules: tuple[str, ...] = ()  # the submodules that the exercise uses
