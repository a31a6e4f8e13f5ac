"""Notices that the run which started this module has been killed: neither a module nor its worker dies with it."""

from __future__ import annotations

import os
import re
import select
import threading
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from .._k8s.errors import ClusterError

_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC
_LOOKS_A_SECOND = 50  # thousands of writes may follow one another, and a look before each would slow them
_ANSIBLE = re.compile(rb"(.*/)?ansible(-playbook|-pull|-console)?")

_looking = threading.Lock()  # or every thread that writes would look for itself


class _Process(NamedTuple):
    parent: int
    is_fork: bool
    command: list[bytes]


def require_run_alive() -> None:
    with _looking:
        has_ended = _has_ended(int(time.monotonic() * _LOOKS_A_SECOND))
    if has_ended:
        raise ClusterError("The run that started this task has ended", "Run again.")


@lru_cache(maxsize=1)
def _has_ended(_moment: int) -> bool:
    return _nobody_reads_the_result() or _worker_is_orphaned()


def _nobody_reads_the_result() -> bool:
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return any(events & (select.POLLERR | select.POLLHUP) for _descriptor, events in output.poll(0))


def _worker_is_orphaned() -> bool:
    """A worker is a fork of ansible-playbook, so it has its parent's command until another process adopts it."""
    worker = _process(pid) if (pid := _worker_id()) else None
    if worker is None:
        return False
    parent = _process(worker.parent)
    return parent is None or parent.command != worker.command


@cache
def _worker_id() -> int | None:
    """None without /proc, on another host than the controller, and for an async task, which may outlive its run."""
    pid = os.getppid()
    while process := _process(pid):
        if any(map(_ANSIBLE.fullmatch, process.command[:3])):  # Python, perhaps a flag, and the program
            return pid if process.is_fork else None
        pid = process.parent
    return None


def _process(pid: int) -> _Process | None:
    with suppress(OSError, ValueError, IndexError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        command = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        return _Process(int(fields[1]), bool(int(fields[6]) & _FORKED_WITHOUT_EXEC), command)
    return None
