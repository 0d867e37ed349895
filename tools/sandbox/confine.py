"""What a child may do. The rules are built once, in the server."""

import ctypes
import errno
import importlib
import math
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NamedTuple

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/System/Library"),
    *("/etc/localtime", "/usr/share/zoneinfo", "/var/db/timezone", "/dev/urandom"),
)

# Every other call fails, among them those that start, signal or trace a process, open a socket, or
# change a file's mode, owner or times. Landlock alone would let UDP and chmod through.
_CALLS = """
    read readv pread64 write writev lseek close close_range dup dup2 dup3 pipe pipe2 recvfrom
    fstat newfstatat stat lstat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd
    brk mmap mremap munmap mprotect futex rseq set_robust_list membarrier sched_yield sched_getaffinity
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer pause
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname getsockopt
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    getpid gettid getppid getuid geteuid getgid getegid getrandom uname sysinfo exit exit_group
"""
_SERVER_CALLS = ("fork", "kill", "prctl", "recvmsg", "seccomp", "setrlimit", "wait4")
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_PR_SET_PDEATHSIG = 1


class Confinement(NamedTuple):
    """Each confines the process that calls it, for good. A child needs both."""

    server: Callable[[], None]
    child: Callable[[], None]


def prepare(standard: Iterable[str], libraries: Iterable[ModuleSpec]) -> Confinement:
    """Raises if this system cannot confine a process."""
    folders = [path for path in map(Path, standard) if path.exists()]
    readable = [path for path in _readable(folders, libraries) if path.exists()]
    return (_seatbelt if os.uname().sysname == "Darwin" else _linux)(folders, readable)


def _readable(standard: list[Path], libraries: Iterable[ModuleSpec]) -> Iterable[Path]:
    """Never a whole site-packages or import path: those may hold the user's project, or this one."""
    yield from map(Path, _SYSTEM)
    for folder in standard:
        entries = folder.iterdir() if folder.is_dir() else [folder]
        yield from (entry for entry in entries if entry.name not in ("site-packages", "dist-packages"))
    for folder in (Path(sys.base_prefix, "lib"), *os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        if folder and str(folder) not in _SYSTEM:
            yield from (*Path(folder).glob("lib*.so*"), *Path(folder).glob("lib*.dylib"))
    for spec in libraries:
        for location in spec.submodule_search_locations or [str(spec.origin)]:
            yield from (Path(location), Path(f"{location}.libs"))


def _linux(listable: list[Path], readable: list[Path]) -> Confinement:
    landlock: Any = importlib.import_module("landlock")
    access = landlock.FSAccess
    ctypes.set_errno(0)  # The binding reads errno even after a call that succeeded.
    files = landlock.Ruleset()
    files.allow(*filter(Path.is_dir, listable), rules=access.READ_DIR)
    for path in readable:
        files.allow(path, rules=access.READ_FILE | (access.READ_DIR if path.is_dir() else 0))
    files.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
    inherited, added = _filters()
    prctl = ctypes.CDLL(None).prctl

    def server() -> None:
        ctypes.set_errno(0)
        files.apply()
        inherited.load()

    def child() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        added.load()

    return Confinement(server, child)


def _filters() -> tuple[Any, Any]:
    """The list of allowed calls, and a short filter that takes away those that only the server needs.

    Loading the long one in each child would cost as much as the fork.
    """
    import fcntl
    import socket
    import termios

    try:
        seccomp: Any = importlib.import_module("pyseccomp")
    except RuntimeError:
        raise OSError("libseccomp is missing; install the system package libseccomp2 or libseccomp") from None
    refuse = seccomp.ERRNO(errno.EPERM)
    inherited, added = seccomp.SyscallFilter(refuse), seccomp.SyscallFilter(seccomp.ALLOW)

    def allow(name: str, *arguments: tuple[int, int, int]) -> None:
        """Each condition is (position, mask, value)."""
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            conditions = [seccomp.Arg(at, seccomp.MASKED_EQ, mask, value) for at, mask, value in arguments]
            inherited.add_rule(seccomp.ALLOW, name, *conditions)

    whole, pointer = (1 << 32) - 1, (1 << 64) - 1
    for name in _CALLS.split():
        allow(name)
    for name in _SERVER_CALLS:
        allow(name)
        added.add_rule(refuse, name)
    for name, flags in ("open", 1), ("openat", 2):
        # Before Linux 6.2, Landlock lets a read-only open truncate its file.
        allow(name, (flags, os.O_TRUNC, 0))
        allow(name, (flags, os.O_ACCMODE, os.O_WRONLY))
    # F_SETOWN and its kin would signal another process.
    for command in fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC:
        allow("fcntl", (1, whole, command))
    for command in termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO:
        allow("ioctl", (1, whole, command))
    allow("madvise", (2, whole & ~31, 0))  # Higher advice takes memory offline.
    # A child may read its own limits, but not set them.
    allow("prlimit64", (0, whole, 0))
    added.add_rule(refuse, "prlimit64", seccomp.Arg(2, seccomp.NE, 0))
    # asyncio wakes itself through a connected pair, which can reach nothing else.
    allow("socketpair", (0, whole, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM))
    allow("sendto", (4, pointer, 0))
    # Threads, but no processes. A filter cannot read clone3's flags, so libc must fall back to clone.
    allow("clone", (0, _CLONE_NAMESPACES, 0))
    added.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    inherited.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return inherited, added


def _seatbelt(listable: list[Path], readable: list[Path]) -> Confinement:
    nono: Any = importlib.import_module("nono_py")
    if not nono.is_supported():
        raise OSError(nono.support_info().details)
    granted = nono.CapabilitySet()
    for path in readable:
        (granted.allow_path if path.is_dir() else granted.allow_file)(str(path), nono.AccessMode.READ)
    granted.allow_file(os.devnull, nono.AccessMode.READ_WRITE)
    granted.block_network()
    for folder in listable:
        quoted = str(folder.resolve()).replace("\\", "\\\\").replace('"', '\\"')
        granted.platform_rule(f'(allow file-read* (literal "{quoted}"))')
    # The library allows these by default. kern.procargs2 gives out another process's environment.
    for rule in (
        "process-fork",
        "process-exec*",
        "mach-lookup",
        'sysctl-read (sysctl-name-prefix "kern.proc")',
    ):
        granted.platform_rule(f"(deny {rule})")
    return Confinement(lambda: None, partial(nono.apply, granted))


def limits(seconds: float, memory_mb: int) -> Callable[[], None]:
    """A function that sets the limits that the kernel keeps."""
    # The timer is exact but a program can cancel it; the CPU limit, in whole seconds, stands behind it.
    wanted = {
        resource.RLIMIT_CPU: math.ceil(seconds) + 1,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NOFILE: 64,
    }
    if sys.platform == "linux":
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        wanted[resource.RLIMIT_AS] = held + (memory_mb << 20)
    for kind, value in wanted.items():
        if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            wanted[kind] = min(value, ceiling)

    def apply() -> None:
        for kind, value in wanted.items():
            resource.setrlimit(kind, (value, value))
        signal.setitimer(signal.ITIMER_PROF, seconds)

    return apply
