"""The allowlist of system calls."""

import ctypes
import errno
import os
import socket
import tempfile
from contextlib import suppress

# Any other system call fails with ENOSYS. None of these creates a socket, process or link, signals another process,
# or changes a mode, owner or mount.
_ALLOWED_SYSCALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate sendfile
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir fchdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise futex set_robust_list rseq sched_yield sched_getaffinity membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group
    clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep poll ppoll select pselect6
    getpid gettid getuid geteuid getgid getegid getrandom uname sysinfo getppid getpgrp getgroups getresuid getresgid
    epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd2
    recvfrom getsockname getpeername getsockopt shutdown
    flock statfs fstatfs msync mincore preadv pwritev preadv2 pwritev2 fadvise64 getcpu
    alarm setitimer getitimer pause rt_sigpending rt_sigsuspend rt_sigtimedwait
"""
# `shutil.copy2` tolerates a file system without extended attributes, but not ENOSYS.
_UNSUPPORTED_SYSCALLS = ("listxattr", "llistxattr", "flistxattr")
_SOCKET_TYPE_MASK = 0xF
_CLONE_THREAD = 0x10000
_BPF_INSTRUCTION_BYTES = 8


class IsolationUnavailableError(Exception):
    """This system lacks Landlock or seccomp. The launcher recognizes this error by its class name."""


class BpfProgram(ctypes.Structure):
    """The kernel's `struct sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def build_seccomp_filter() -> BpfProgram:
    import fcntl
    import termios

    try:
        import pyseccomp as seccomp
    except (RuntimeError, OSError):
        raise IsolationUnavailableError(
            "libseccomp is not installed. Run `apt install libseccomp2` or `dnf install libseccomp`."
        ) from None
    if seccomp.get_api() < 2:
        raise IsolationUnavailableError("the kernel has no seccomp filters. Grade on a stock Linux kernel.")
    syscall_filter = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    with suppress(OSError):  # libseccomp 2.5 can emit the filter as a binary tree, which the kernel installs faster
        syscall_filter.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def allow_syscall(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            syscall_filter.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED_SYSCALLS.split():
        allow_syscall(name)
    for name in _UNSUPPORTED_SYSCALLS:
        syscall_filter.add_rule(seccomp.ERRNO(errno.ENOTSUP), name)
    # asyncio wakes its loop through a socket pair. Unlike a datagram socket, a stream reaches only its peer.
    is_stream = seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, socket.SOCK_STREAM)
    allow_syscall("socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX), is_stream)
    allow_syscall("sendto", seccomp.Arg(4, seccomp.EQ, 0))
    allow_syscall("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    allow_syscall("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow_syscall("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    descriptor_commands = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC)
    for command in (*descriptor_commands, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW):  # SQLite locks its files
        allow_syscall("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    # Before Linux 6.2, Landlock allows O_RDONLY | O_TRUNC on a read-only file.
    for name, flags_index in (("open", 1), ("openat", 2)):
        for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
            allow_syscall(name, seccomp.Arg(flags_index, seccomp.MASKED_EQ, mask, value))
    with tempfile.TemporaryFile() as file:
        syscall_filter.export_bpf(file)
        file.seek(0)
        instructions = file.read()
    return BpfProgram(len(instructions) // _BPF_INSTRUCTION_BYTES, instructions)
