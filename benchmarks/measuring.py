"""What a command costs: time, CPU and memory of all its processes, and its requests to the API server. Linux only."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.sandbox.audit import WRITE_VERBS, Audit
from tests.sandbox.control_plane import TESTER, ControlPlane
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import Ansible

MIB = 1 << 20
_SAMPLE_EVERY = 0.02  # seconds

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    requests: int
    writes: int
    runs: int = 1


def median_of(costs: Sequence[Cost]) -> Cost:
    """A limit on requests must hold in every run, so the counts are the highest seen."""
    seconds, cpu_seconds, mebibytes, requests, writes, _runs = zip(*costs, strict=True)
    return Cost(*map(statistics.median, (seconds, cpu_seconds, mebibytes)), max(requests), max(writes), len(costs))


class Bench:
    """Every command gets the same bare environment and home, so each tool keeps its caches from run to run."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.folder = plane.root / "bench"
        self.folder.mkdir()
        self._kubeconfig = plane.write_kubeconfig(self.folder / "kubeconfig", plane.tokens[TESTER])

    def run(self, title: str, command: Command, variables: Mapping[str, object] | None = None) -> Cost:
        overrides = {"ANSIBLE_CALLBACK_PLUGINS": None, "TMPDIR": self.folder, **(variables or {})}
        environment = Ansible(self.folder, self._kubeconfig).environment(self.folder, overrides)
        audit, log = Audit(self.plane.audit_log), self.folder / "output.log"
        with log.open("wb") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            with _PeakMemory(process.pid) as memory:
                _pid, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise RuntimeError(f"{title} ended with status {process.returncode}:\n{log.read_text()[-4000:]}")
        verbs = [request.verb for request in audit.requests]
        writes = sum(verb in WRITE_VERBS for verb in verbs)
        cost = Cost(seconds, usage.ru_utime + usage.ru_stime, memory.peak / MIB, len(verbs), writes)
        print(f"{title}: {cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU", file=sys.stderr, flush=True)
        return cost


class _PeakMemory(threading.Thread):
    """The kernel's own peak is that of the largest process, and Ansible runs three at once."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.peak = 0
        self._pid = pid
        self._done = threading.Event()

    def __enter__(self) -> _PeakMemory:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self.join()

    def run(self) -> None:
        while not self._done.wait(_SAMPLE_EVERY):
            self.peak = max(self.peak, _resident_bytes(self._pid))


def _resident_bytes(pid: int) -> int:
    """Of a process and all below it. Pages that they share count once for each."""
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        total += sum(_resident_bytes(int(child)) for child in children)
    return total
