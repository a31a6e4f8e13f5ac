"""Plays a shape on a real Kueue: creates bare Workloads on time, and acts as their job controller."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from heapq import heappop, heappush
from itertools import count
from queue import Empty, SimpleQueue

from plugins.module_utils._k8s.kinds import Obj
from plugins.module_utils._kueue.api_versions import to_served
from plugins.plugin_utils._inputs.history.records import SECOND, Work
from tests.live.live_cluster import LiveCluster
from tests.live.manifests import pod_set, workload
from tests.live.referee import has_quota, holds, released
from tests.sandbox.api import ApiError
from tests.sandbox.stand_in.world import condition, name_of, namespace_of
from tests.sandbox.waiting import eventually

LABEL = "gpuops.kueue/benchmark"
PATIENCE = 900  # seconds
_WRITERS = 6  # for creations, and as many again for statuses


@dataclass
class Seen:
    """One workload as the watch showed it. Times are seconds from the start."""

    work: Work
    latest: Obj
    arrived: float
    queued_since: float | None
    wait: float = 0
    preemptions: int = 0
    running: bool = False
    finished: float | None = None


def play(cluster: LiveCluster, objects: Sequence[Obj], work: Sequence[Work]) -> list[Seen]:
    """The caller cleans up."""
    for obj in objects:
        cluster.api.create(to_served(obj, cluster.api_version))
    eventually(
        lambda: all(holds(queue, "Active") for kind in ("ClusterQueue", "LocalQueue") for queue in cluster.own(kind)),
        "Kueue to make the queues Active",
        120,
        0.5,
    )
    return _Player(cluster, work).play()


class _Player:
    def __init__(self, cluster: LiveCluster, work: Sequence[Work]) -> None:
        self._cluster, self._api = cluster, cluster.api
        self._work = {one.workload.key: one for one in work}
        self._seen: dict[str, Seen] = {}
        self._left = len(work)
        self._inbox: SimpleQueue[tuple[float, Obj] | BaseException] = SimpleQueue()
        self._timers: list[tuple[float, int, ThreadPoolExecutor, Callable[[], object]]] = []
        self._numbers = count()
        # Apart, so that a backlog of creations does not make running work run longer.
        self._creators, self._updaters = ThreadPoolExecutor(_WRITERS), ThreadPoolExecutor(_WRITERS)
        self._mark = cluster.prefix.rstrip("-")
        self._start = time.monotonic()

    def play(self) -> list[Seen]:
        threading.Thread(target=self._watch, daemon=True).start()
        for work in self._work.values():
            self._at(work.arrival / SECOND, self._creators, partial(self._create, work))
        try:
            while self._left:
                self._turn()
        finally:
            for pool in (self._creators, self._updaters):
                pool.shutdown(cancel_futures=True)
        return list(self._seen.values())

    def _now(self) -> float:
        return time.monotonic() - self._start

    def _at(self, moment: float, pool: ThreadPoolExecutor, task: Callable[[], object]) -> None:
        heappush(self._timers, (moment, next(self._numbers), pool, task))

    def _turn(self) -> None:
        if self._now() > PATIENCE:
            raise TimeoutError(f"{self._left} of {len(self._work)} workloads had not finished after {PATIENCE} s")
        while self._timers and self._timers[0][0] <= self._now():
            _moment, _number, pool, task = heappop(self._timers)
            pool.submit(task).add_done_callback(self._pass_on_failure)
        try:
            news = self._inbox.get(timeout=max(self._timers[0][0] - self._now(), 0) if self._timers else 1)
        except Empty:
            return
        if isinstance(news, BaseException):
            raise news
        self._observe(*news)

    def _pass_on_failure(self, future: Future[object]) -> None:
        if not future.cancelled() and (error := future.exception()):
            self._inbox.put(error)

    def _watch(self) -> None:
        version = ""
        try:
            while self._left:
                for event in self._api.watch("Workload", f"{LABEL}={self._mark}", version, PATIENCE):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"].get("code"), event["object"].get("message"))
                    version = event["object"]["metadata"]["resourceVersion"]
                    self._inbox.put((self._now(), event["object"]))
        except Exception as error:
            self._inbox.put(error)

    def _observe(self, now: float, obj: Obj) -> None:
        key = f"{namespace_of(obj)}/{name_of(obj)}"
        seen = self._seen.setdefault(key, Seen(self._work[key], obj, arrived=now, queued_since=now))
        seen.latest = obj
        if seen.finished is not None:
            return
        if holds(obj, "Finished"):
            seen.finished = now
            self._left -= 1
            return
        # Each event is judged by its state alone, so that none of Kueue's orders of writing strands a workload.
        holding, evicted = has_quota(obj), holds(obj, "Evicted")
        if holding and seen.queued_since is not None:
            seen.wait, seen.queued_since = seen.wait + now - seen.queued_since, None
        elif not holding and seen.queued_since is None:
            seen.queued_since = now
        was_running, seen.running = seen.running, holding and not evicted
        if seen.running and not was_running:
            self._at(now + seen.work.duration / SECOND, self._updaters, partial(self._finish, seen, seen.preemptions))
        elif was_running and not seen.running:
            seen.preemptions += 1
        if holding and evicted:
            self._at(now, self._updaters, partial(self._release, seen))

    def _create(self, work: Work) -> None:
        namespace, _slash, name = work.workload.key.partition("/")
        ((_cpu, millicores),) = work.workload.pod_sets[0].requests
        obj = workload(name, namespace, [pod_set({"cpu": f"{millicores}m"})], work.workload.priority)
        obj["metadata"]["labels"] = {LABEL: self._mark}
        self._api.create({**obj, "apiVersion": self._cluster.api_version})

    def _finish(self, seen: Seen, preemptions: int) -> None:
        def done(obj: Obj) -> list[Obj]:
            same_run = seen.preemptions == preemptions and has_quota(obj) and not holds(obj, "Evicted")
            return [condition(obj, "Finished", True, "Succeeded", "Done")] if same_run else []

        self._set_conditions(seen.latest, done)

    def _release(self, seen: Seen) -> None:
        def stopped(obj: Obj) -> list[Obj]:
            """By now it may be admitted again, and releasing that would keep it out of the queue for ever."""
            return released(obj) if has_quota(obj) and holds(obj, "Evicted") else []

        self._set_conditions(seen.latest, stopped, admission=None)

    def _set_conditions(self, obj: Obj, changes_for: Callable[[Obj], list[Obj]], **status: None) -> None:
        """Starts from what the watch showed, which spares the server a read."""
        path = self._api.resource("Workload").path(namespace_of(obj), name_of(obj), "status")
        while changes := changes_for(obj):
            conditions = list({each["type"]: each for each in (*obj["status"]["conditions"], *changes)}.values())
            version = {"resourceVersion": obj["metadata"]["resourceVersion"]}
            try:
                self._api.request("PATCH", path, {"metadata": version, "status": {"conditions": conditions, **status}})
            except ApiError as error:
                if error.status != 409:
                    raise
                obj = self._api.request("GET", path)
            else:
                return
