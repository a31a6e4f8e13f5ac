"""A scenario on the cluster: its start, the ordinary life after a change, and the harm that is seen on the way."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone

from tests.live.hunt.cluster import LONG_AGO, QUIET_SECONDS, PodCluster
from tests.live.hunt.gpu_books import GpuBooks
from tests.live.hunt.kueue import NODE
from tests.live.hunt.manifests import gpu_driver, gpu_nodes, layout_objects, work_object
from tests.live.hunt.mirror import Obj
from tests.live.hunt.observing import (
    condition,
    holds_quota,
    is_pending,
    is_running,
    key_of,
    last_words,
    seat_of,
    work_name,
)
from tests.live.hunt.oracle import DELAYED, FULL_HOUSE, KEPT_QUOTA, OVERBOOKED, RUSH_OF, STOPPED, STRANDED, Harm
from tests.live.hunt.rushes import Rushes
from tests.live.hunt.scenario import BEYOND_ALL_QUOTA, GPU_TAINT, OUTSIDE, POOLS, RACKS, Scenario, Work
from tests.sandbox.api import ApiError
from tests.sandbox.objects import manifest, node
from tests.sandbox.waiting import eventually

BRIEFLY = 0.2
EDIT = {"metadata": {"annotations": {"example.com/note": "edited"}}}


class Life:
    def __init__(self, cluster: PodCluster, scenario: Scenario) -> None:
        self.harms: list[Harm] = []
        self.diary: list[str] = []
        self.pods: dict[str, list[str]] = {}  # of each work, before the change
        self.running: set[str] = set()  # the work that ran before the change
        self._cluster, self._api, self._mirror, self._scenario = cluster, cluster.client, cluster.mirror, scenario
        self._work = {work.name: work for work in scenario.work}
        self._deleted: set[str] = set()  # the UIDs of the pods that life itself took
        self._ended: set[str] = set()
        self._hopeless: list[Work] = []  # stranded before the change
        self._first_quota: Counter[str] = Counter()  # of GPUs, by flavor
        self._began = time.monotonic()

    def begin(self) -> None:
        """Leaves the cluster at rest, with work that has run for hours."""
        scenario, cluster = self._scenario, self._cluster
        cluster.reset()
        self._api.apply(node(NODE), *gpu_nodes(scenario.in_racks), gpu_driver(), manifest("Namespace", OUTSIDE))
        self._api.apply(*cluster.kueue.objects(scenario.installation))
        eventually(lambda: any(condition(each, "Available") for each in self._mirror.of("Deployment")), "Kueue", 120)
        first = layout_objects(scenario.layout, scenario.late)
        self._api.apply(*first)
        eventually(lambda: all(condition(each, "Active") for each in self._mirror.of("ClusterQueue", "LocalQueue")))
        if "taint" not in scenario.late:
            self._taint()
        for work in scenario.work:
            self._submit(work)
        cluster.settle()
        if scenario.late:
            self._taint()
            self._api.apply(*(each for each in layout_objects(scenario.layout) if each not in first))
            cluster.settle()
        self._let_hours_pass()
        cluster.settle(QUIET_SECONDS if scenario.installation.gang_scheduling else BRIEFLY)
        self.pods = {work.key: [key_of(pod) for pod in self._pods(work)] for work in scenario.work}
        self.running = {work.key for work in scenario.work if self._running(work)}
        self._hopeless = [work for work in scenario.work if not (self._running(work) or self._waits_for_quota(work))]
        self._first_quota = GpuBooks(self._mirror).quota_by_flavor()
        self._write_diary("at rest")

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Lets the cluster come to rest after what is done within, and notes the pods that were stopped."""
        seen = len(self._cluster.stopped)
        yield
        self._cluster.settle(2 * QUIET_SECONDS if self._scenario.in_racks else QUIET_SECONDS)
        for pod in self._cluster.stopped[seen:]:
            work = self._work.get(work_name(pod))
            if work and work.key in self.running - self._ended and pod["metadata"]["uid"] not in self._deleted:
                detail = last_words(pod) or self._why(work)
                self.harms.append(Harm(STOPPED, work.key, name, key_of(pod), detail))
        self._note_overbooking(name)
        self._write_diary(name)

    def go_on(self, rush: bool, is_announced: Callable[[Work], bool]) -> None:
        with self.step("edits"):
            self._let_hours_pass()
            self._edit_all()
            self._skip_retries()
        if rush:
            self._submit_more()
        whole = [work for work in self._work.values() if work.kind != "Pod" and self._is_whole(work)]
        with self.step("pods replaced"):
            for work in whole:
                for pod in self._running(work)[:1]:
                    self._deleted.add(pod["metadata"]["uid"])
                    self._delete(pod)
        self._note(DELAYED, "pods replaced", [work for work in whole if not self._is_whole(work)])
        if ending := [
            work for work in self._work.values() if work.key in self._scenario.ending and self._is_whole(work)
        ]:
            with self.step("some work ends"):
                for work in ending:
                    self._end(work)
        self._end_all(is_announced)

    def take(self, event: str | Work) -> None:
        """Submits a job, or loses a node. Its pods go too, as Kubernetes collects them after a minute."""
        if isinstance(event, Work):
            self._work[event.name] = event
            self._api.create(work_object(event))
            return
        self._api.delete("Node", event)
        self._cluster.settle(2 * QUIET_SECONDS)
        for pod in self._mirror.of("Pod"):
            if pod["spec"].get("nodeName") == event:
                self._deleted.add(pod["metadata"]["uid"])
                self._delete(pod)

    def seats(self) -> dict[str, Counter[str]]:
        """For each Job that has a Workload, its pods by the node that they run on, or that Kueue has given them."""
        jobs = (work for work in self._work.values() if work.kind == "Job" and self._workloads(work))
        return {work.key: Counter(filter(None, map(seat_of, self._pods(work)))) for work in jobs}

    def _submit(self, work: Work) -> None:
        """Kueue orders waiting work by whole seconds, so work that waits gets a second of its own."""
        self._api.create(work_object(work))
        second = int(time.time())
        self._cluster.settle(BRIEFLY)
        workloads = self._mirror.of("Workload")
        if any(holds_quota(each) and condition(each, "Evicted") for each in workloads):
            self._cluster.settle()
        elif any(is_pending(each) for each in workloads):
            time.sleep(max(0.0, second + 1.3 - time.time()))

    def _taint(self) -> None:
        names = RACKS if self._scenario.in_racks else POOLS
        for name in names if self._scenario.tainted else ():
            self._api.patch("Node", name, {"spec": {"taints": [GPU_TAINT]}})

    def _let_hours_pass(self) -> None:
        """Dates each admission back, in the order of submission, so that no tie leaves a victim to chance."""
        start = datetime.now(timezone.utc) - timedelta(hours=3)
        for workload in filter(holds_quota, self._mirror.of("Workload")):
            then = start + timedelta(minutes=list(self._work).index(work_name(workload)))
            dated = {"lastTransitionTime": then.strftime("%Y-%m-%dT%H:%M:%SZ")}
            meta = workload["metadata"]
            with suppress(ApiError):  # it changed meanwhile, so it is young
                live = self._api.get("Workload", meta["name"], meta["namespace"])
                if live and holds_quota(live):
                    live["status"]["conditions"] = [each | dated for each in live["status"]["conditions"]]
                    path = self._api.resource("Workload").path(meta["namespace"], meta["name"], "status")
                    self._api.request("PUT", path, live)

    def _edit_all(self) -> None:
        for work in self._work.values():
            try:
                self._api.patch(work.kind, work.name, EDIT, work.namespace)
            except ApiError as error:
                self.diary.append(f"{work.key} could not be edited: {error}")
            self._cluster.settle(BRIEFLY / 2)

    def _skip_retries(self) -> None:
        """Kueue tries ever more seldom to make the Workload of a gated pod, and would do so in the middle of a rush."""
        for pod in self._mirror.of("Pod"):
            if pod["spec"].get("schedulingGates"):
                with suppress(ApiError):  # it went meanwhile
                    self._api.patch("Pod", pod["metadata"]["name"], EDIT, pod["metadata"]["namespace"])

    def _submit_more(self) -> None:
        rushes = Rushes(self._cluster, self._scenario.rush_class)
        # One queue at a time, or the order of the queues would decide which of them borrows, and so who is evicted.
        for name in rushes.queues:
            with self.step(RUSH_OF + name):
                rushes.take_all(name)
            self._withdraw(rushes)
        with self.step(FULL_HOUSE):
            rushes.take_nominal_quotas()
        self._withdraw(rushes)

    def _withdraw(self, rushes: Rushes) -> None:
        with self.step("rush ends"):
            rushes.withdraw()
        self._let_hours_pass()

    def _note_overbooking(self, step: str) -> None:
        """Once for each flavor, as it lasts until work ends."""
        books = GpuBooks(self._mirror)
        for flavor, admitted in books.admitted_by_flavor().items():
            key, most = f"ResourceFlavor/{flavor}", max(books.quota_by_flavor()[flavor], self._first_quota[flavor])
            if admitted > most and key not in self.pods:
                names = set(map(work_name, books.beyond_nominal(flavor)))
                holders = [work.key for work in self._work.values() if work.name in names]
                self.pods[key] = [*holders, *(pod for holder in holders for pod in self.pods[holder])]
                self.harms.append(Harm(OVERBOOKED, key, step, detail=f"{admitted} GPUs on a quota of {most}"))

    def _end_all(self, is_announced: Callable[[Work], bool]) -> None:
        """Announced work that is stuck is then cleared away, as its owner was told, and with it what it holds up."""
        stuck = self._drain()
        told = [work for work in self._work.values() if is_announced(work)]
        if any(work not in (*told, *self._hopeless) for work in stuck) and any(
            work in stuck or self._keeps_quota(work) for work in told
        ):
            self._note_end(told, stuck)
            for work in told:
                self._clear_away(work)
            stuck = self._drain()
        self._note_end(list(self._work.values()), stuck)

    def _drain(self) -> list[Work]:
        """Ends all work as soon as it runs, and returns what never did."""
        self._skip_backoffs()
        while True:
            self._cluster.settle(BRIEFLY)
            if not self._endable():
                if not self._unfinished() and not any(map(holds_quota, self._mirror.of("Workload"))):
                    break
                self._cluster.settle(until=self._endable)
                if not self._endable():
                    break
            for work in self._endable():
                self._end(work)
        self._write_diary("all work ends")
        return self._unfinished()

    def _skip_backoffs(self) -> None:
        """Work whose pods were not ready in time waits a minute before it queues again."""
        for workload in self._mirror.of("Workload"):
            if workload.get("status", {}).get("requeueState", {}).get("requeueAt"):
                meta, over = workload["metadata"], {"requeueState": {"requeueAt": LONG_AGO}}
                with suppress(ApiError):  # it went with its pod
                    self._api.patch_status("Workload", meta["name"], over, meta["namespace"])

    def _endable(self) -> list[Work]:
        unfinished = self._unfinished()
        return [work for work in unfinished if (self._running(work) if work.kind == "Job" else self._is_whole(work))]

    def _unfinished(self) -> list[Work]:
        left = {key_of(each) for each in self._mirror.of("Deployment", "StatefulSet")} - self._ended
        left |= {key_of(job) for job in self._mirror.of("Job") if not condition(job, "Complete")}
        pods = [pod for pod in self._mirror.of("Pod") if "deletionTimestamp" not in pod["metadata"]]
        left |= {key_of(pod) for pod in pods if pod["status"]["phase"] in ("Pending", "Running")}
        return [work for work in self._work.values() if work.key in left]

    def _end(self, work: Work) -> None:
        self._ended.add(work.key)
        if work.kind in ("Job", "Pod"):
            for pod in self._running(work):
                with suppress(ApiError):  # it was stopped meanwhile
                    self._cluster.end_pod(pod, "Succeeded")
        else:
            self._api.delete(work.kind, work.name, work.namespace)

    def _clear_away(self, work: Work) -> None:
        self._ended.add(work.key)
        self._api.delete(work.kind, work.name, work.namespace)
        for workload in self._workloads(work):
            with suppress(ApiError):
                meta = workload["metadata"]
                self._api.patch("Workload", meta["name"], {"metadata": {"finalizers": None}}, meta["namespace"])
                self._delete(workload)

    def _note_end(self, among: list[Work], stuck: list[Work]) -> None:
        self._note(STRANDED, "all work ends", [work for work in among if work in stuck and work not in self._hopeless])
        self._note(
            KEPT_QUOTA, "all work ends", [work for work in among if work not in stuck and self._keeps_quota(work)]
        )

    def _note(self, kind: str, step: str, victims: Collection[Work]) -> None:
        stops = {harm.work: harm.step for harm in reversed(self.harms) if harm.kind == STOPPED and kind != DELAYED}
        harms = [Harm(kind, work.key, step, "", self._why(work), stops.get(work.key, "")) for work in victims]
        self.harms += [harm for harm in harms if harm not in self.harms]

    def _why(self, work: Work) -> str:
        return next(filter(None, map(last_words, [*self._workloads(work), *self._pods(work)])), "")

    def _delete(self, obj: Obj) -> None:
        self._api.delete(obj["kind"], obj["metadata"]["name"], obj["metadata"]["namespace"])

    def _pods(self, work: Work) -> list[Obj]:
        return sorted((pod for pod in self._mirror.of("Pod") if work_name(pod) == work.name), key=key_of)

    def _workloads(self, work: Work) -> list[Obj]:
        return [each for each in self._mirror.of("Workload") if work_name(each) == work.name]

    def _running(self, work: Work) -> list[Obj]:
        return list(filter(is_running, self._pods(work)))

    def _is_whole(self, work: Work) -> bool:
        return len(self._running(work)) >= work.pods

    def _waits_for_quota(self, work: Work) -> bool:
        refusals = [condition(each, "QuotaReserved", "False") for each in self._workloads(work) if is_pending(each)]
        return work.gpus < BEYOND_ALL_QUOTA and any(not each or each["reason"] != "Inadmissible" for each in refusals)

    def _keeps_quota(self, work: Work) -> bool:
        return any(map(holds_quota, self._workloads(work)))

    def _write_diary(self, step: str) -> None:
        self.diary.append(f"{step} ({time.monotonic() - self._began:.0f} s)")
        for work in self._work.values():
            pods = [f"{pod['status']['phase']}@{pod['spec'].get('nodeName', '-')}" for pod in self._pods(work)]
            quota = [
                "admitted" if holds_quota(each) else "pending" if is_pending(each) else "finished"
                for each in self._workloads(work)
            ]
            self.diary.append(f"  {work.key}: pods {pods}, Workloads {quota} {self._why(work)}")
