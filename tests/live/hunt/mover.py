"""Runs a playbook that moves quota, and meanwhile ends work, submits more, and perhaps kills the run."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from tests.live.hunt.floor import record_of
from tests.live.hunt.moves import CUT, FIRST_WRITE, WAIT, gpu_quota
from tests.sandbox.control_plane import TESTER
from tests.sandbox.fault_proxy import WRITES, FaultProxy, reset
from tests.sandbox.waiting import eventually

GRADUAL = {"kueue_pace": "gradual", "kueue_wait_timeout": 180}
BACKLOG = 4
BETWEEN_STEPS = 2  # seconds without a write, after which the run is taken to wait
# Seconds for the run to lift the pauses by itself, before more work is ended for it.
PATIENCE = 3
QUEUE_WRITES = r"/clusterqueues/(?!.*dryRun)"


class Mover:
    """Of the way to one layout, which may take several runs."""

    def __init__(self, floor, move, layout, rng):
        self.ended, self.submitted = 0, Counter()
        self._floor, self._move, self._rng = floor, move, rng
        wanted, present = {each["name"]: gpu_quota(each)["nominal"] for each in layout["teams"]}, floor.nominal()
        self._givers = {name: gpus for name, gpus in wanted.items() if gpus < present[f"{name}-cq"]}
        self._quota = wanted | {each["name"]: gpu_quota(each)["nominal"] for each in move.strangers}
        self._process, self._family, self._kill_point = None, [], ""

    def run(self, playbook, kill="", **variables):
        floor, self._kill_point, self._family = self._floor, kill, []
        with self._trap() as env, ThreadPoolExecutor() as pool:
            future = pool.submit(floor.run, playbook, bool(kill), self._started, env, **GRADUAL, **variables)
            try:
                self._work_until(future.done)
            except BaseException:
                self._process.kill()
                raise
        run = future.result()
        assert run.returncode == (-signal.SIGKILL if kill else 0), run.output[-6000:]
        eventually(lambda: not any(map(_is_alive, self._family)), "the killed run's workers to end", timeout=40)
        return run

    def take_turn(self):
        """Submissions come first, since the end of a job may let the run lift the pauses."""
        floor = self._floor
        self._submit()
        awaited = [name for giver in self._awaited() for name in floor.running(giver)]
        if names := awaited if awaited and self._rng.random() < 0.7 else floor.running():
            floor.finish(self._rng.choice(names))
            self.ended += 1

    def _work_until(self, is_done):
        floor, ended_before = self._floor, self.ended
        acted_at = time.monotonic()
        while not (is_done() or self._family):
            time.sleep(0.05)
            has_begun, quiet = self.ended > ended_before, time.monotonic() - max(acted_at, floor.written_at)
            if self._kill_point == CUT and self._is_cut():
                self._kill()
            elif self._kill_point == WAIT and has_begun:
                if quiet > BETWEEN_STEPS:
                    self._kill()
            elif self._awaited() and not has_begun and quiet < BETWEEN_STEPS:
                self._submit()  # nothing ends before the run waits, when the most work is at stake
            elif self._awaited() or (quiet > PATIENCE and floor.paused() and self._is_cut()):
                self.take_turn()
                acted_at = time.monotonic()

    def _is_cut(self):
        nominal = self._floor.nominal()
        return all(nominal[f"{name}-cq"] == gpus for name, gpus in self._givers.items())

    def _awaited(self):
        """The givers that must still end work. The cut comes after all pauses, and none is lifted while one is left."""
        floor, queues = self._floor, self._floor.queues()
        above = [name for name, gpus in self._givers.items() if floor.gpus(floor.admitted(name)) > gpus]
        # Just before the lift, a giver may borrow again. Its record then awaits nothing.
        return [name for name in above if record_of(queues[f"{name}-cq"]).get("awaits")] if self._is_cut() else []

    def _submit(self):
        floor, move = self._floor, self._move
        for name in move.teams if self._awaited() else ():
            size = self._rng.choice(move.sizes)
            if name in move.modest:
                size = min(size, self._quota[name] - floor.gpus(floor.admitted(name) + floor.pending(name)))
            if size > 0 and len(floor.pending(name)) < BACKLOG:
                floor.submit(name, size, priority_class=self._priority_class(name))
                self.submitted[name] += 1

    def _priority_class(self, name):
        """A queue that the move leaves alone preempts its own work as ever."""
        may_outrank = self._move.shape == "priorities" and f"{name}-cq" in self._floor.paused()
        return self._rng.choice(["low", "mid", "high"]) if may_outrank else "low"

    def _started(self, process):
        self._process = process

    @contextmanager
    def _trap(self):
        """Gives the run's environment. A step's writes are milliseconds apart, so only a proxy gets between them."""
        cluster = self._floor.cluster
        if self._kill_point != FIRST_WRITE:
            yield {}
            return

        def write_and_kill(exchange):
            exchange.forward()
            self._kill()
            exchange.reset()

        with FaultProxy(cluster) as proxy:
            proxy.inject(write_and_kill, WRITES, QUEUE_WRITES)
            proxy.inject(reset, WRITES, QUEUE_WRITES, times=inf)
            yield {"KUBECONFIG": cluster.write_kubeconfig(cluster.root / "proxied", cluster.tokens[TESTER], proxy.url)}

    def _kill(self):
        """A worker that outlives the run ends its step, so only the death of all leaves a step half written."""
        self._family = _family_of(self._process.pid)
        for pid in self._family if self._kill_point == FIRST_WRITE else self._family[:1]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._floor.note(f"the run is killed {self._kill_point}")


def _family_of(pid):
    parents = {}
    for folder in Path("/proc").glob("[0-9]*"):
        if status := _status(folder.name):
            parents[int(folder.name)] = int(status[1])
    family = [pid]
    for parent in family:
        family += [child for child, its_parent in parents.items() if its_parent == parent]
    return family


def _is_alive(pid):
    return _status(pid)[:1] not in ([], ["Z"])


def _status(pid):
    """Its state, its parent and more, or nothing once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
