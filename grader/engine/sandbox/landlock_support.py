"""Explains why Landlock is unavailable, since the kernel's version alone does not decide it."""

import ctypes
import errno
import os
import re
from contextlib import suppress
from pathlib import Path

_LANDLOCK_CREATE_RULESET = 444  # the same on every architecture that Python supports
_LANDLOCK_CREATE_RULESET_VERSION = 1
_FIRST_KERNEL_VERSION = (5, 13)
_GVISOR_BUILD = "#1 SMP Sun Jan 10 15:06:54 PST 2016"  # gVisor reports this on every host
_ROOT_REMEDY = "As root in a dedicated container, you can pass --run-as-nobody instead."


def find_landlock_problem() -> str:
    """Return the cause and its remedy, or an empty string if Landlock is available."""
    libc = ctypes.CDLL(None, use_errno=True)
    arguments = map(ctypes.c_long, (_LANDLOCK_CREATE_RULESET, 0, 0, _LANDLOCK_CREATE_RULESET_VERSION))
    if libc.syscall(*arguments) > 0:
        return ""
    error_number, has_seccomp_filter = ctypes.get_errno(), False
    with suppress(OSError):
        has_seccomp_filter = "Seccomp:\t2" in Path("/proc/self/status").read_text()
    system = os.uname()
    problem = describe_landlock_problem(error_number, system.release, system.version, has_seccomp_filter)
    return f"{problem} {_ROOT_REMEDY}"


def describe_landlock_problem(error_number: int, release: str, build: str, has_seccomp_filter: bool) -> str:
    """`release` and `build` are the outputs of `uname -r` and `uname -v`."""
    if error_number == errno.EOPNOTSUPP:
        return "Landlock is disabled in this kernel. Add `landlock` to the `lsm=` boot parameter, and reboot."
    if build == _GVISOR_BUILD or "gvisor" in release.lower():
        return "this container runs on gVisor, which has no Landlock. Use the standard container runtime."
    if release.endswith("-Microsoft"):
        return "WSL1 has no Landlock. Convert the distribution with `wsl --set-version NAME 2`."
    if tuple(map(int, re.findall(r"\d+", release)[:2])) < _FIRST_KERNEL_VERSION:
        remedy = "Run `wsl --update`" if "microsoft" in release else "Upgrade it, or grade on another machine"
        return f"the kernel, {release}, is older than Landlock. {remedy}."
    if re.search(r"\.el9(_[0-5])?\.", release) and not has_seccomp_filter:
        return f"the kernel, {release}, was built without Landlock. Upgrade to RHEL 9.6 or later."
    if has_seccomp_filter:
        return (
            "a seccomp profile blocks Landlock's system calls, or the host's kernel was built without Landlock. "
            "Upgrade the container runtime or allow `landlock_*` in its profile, and use a host that has Landlock."
        )
    return f"the kernel, {release}, was built without Landlock. Use a kernel with CONFIG_SECURITY_LANDLOCK."
