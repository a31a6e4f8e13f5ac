"""The work that still depends on Kueue, by the job that would make each part of it again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from .._api.client import Client
from .._api.parallel import in_parallel
from .._jobs.status import has_ended, is_suspended
from .._k8s.errors import Forbidden
from .._k8s.kinds import (
    GATED_BY_KUEUE,
    KUEUE_GROUP,
    QUEUE_LABEL,
    WORK_GROUPS,
    Obj,
    Ref,
    controlling_owner,
    dig,
    group_of,
    is_terminating,
    labels_of,
    namespace_of,
    owners_of,
    pick,
    ref_of,
)
from .._kueue.workload_objects import is_finished, key_of

# Deleting goes up through these alone: whatever else owns a job may be far more than that job, as a CronJob is.
_MAKERS = {(group, kind) for kind, group in WORK_GROUPS.items() if kind != "CronJob"} | {("apps", "ReplicaSet")}
_DEEPEST = 10


@dataclass
class QueuedJob:
    obj: Obj  # its metadata. A Workload that has no job stands for itself
    workloads: list[Obj] = field(default_factory=list)
    uids: set[str] = field(default_factory=set)  # its own, and those of all between it and its Workloads

    @property
    def keys(self) -> list[str]:
        return sorted({workload["key"] for workload in self.workloads})

    @property
    def owner(self) -> Ref | None:
        """What stays, and may make the job again."""
        owner = None if self.obj["kind"] == "Workload" else controlling_owner(self.obj)
        return Ref(owner["kind"], namespace_of(self.obj), owner["name"]) if owner else None


@dataclass
class QueuedWork:
    jobs: dict[Ref, QueuedJob] = field(default_factory=dict)  # with unfinished Workloads
    stranded: list[Ref] = field(default_factory=list)  # with none, and suspended or gated
    unseen: list[str] = field(default_factory=list)  # the kinds that could not be searched for those

    @property
    def workloads(self) -> list[Obj]:
        return list({ref_of(each): each for job in self.jobs.values() for each in job.workloads}.values())


class Owners:
    """Reads each owner once."""

    def __init__(self, client: Client) -> None:
        self._get = cache(lambda *place: (found := client.get_if_served(*place)) and _head(found))

    def living(self, obj: Obj, owner: Obj) -> Obj | None:
        found: Obj | None = self._get(group_of(owner), owner["kind"], owner["name"], namespace_of(obj))
        return found if found and found["metadata"]["uid"] == owner["uid"] else None

    def chain(self, obj: Obj) -> list[Obj]:
        """The object, what made it, and so on."""
        chain = [obj]
        while len(chain) < _DEEPEST and (owner := controlling_owner(chain[-1])):
            if (group_of(owner), owner["kind"]) not in _MAKERS or not (maker := self.living(obj, owner)):
                break
            chain.append(maker)
        return chain

    def chains_of(self, workload: Obj) -> list[list[Obj]]:
        """A pod group's Workload has many owners, and none of them controls it."""
        return [self.chain(job) for owner in owners_of(workload) if (job := self.living(workload, owner))]


def read_queued_work(client: Client) -> QueuedWork:
    owners, work = Owners(client), QueuedWork()
    # Jobs are listed first, so that a new one has time to get its Workload.
    held = _held_back(client, work.unseen)
    workloads = _unfinished_workloads(client)
    for workload, chains in zip(workloads, in_parallel(owners.chains_of, workloads), strict=True):
        for chain in chains or [[workload]]:
            job = work.jobs.setdefault(ref_of(chain[-1]), QueuedJob(chain[-1]))
            job.workloads.append(workload)
            job.uids.update(each["metadata"]["uid"] for each in chain)
    tops = (chain[-1] for chain in in_parallel(owners.chain, held))
    work.stranded = sorted({ref_of(top) for top in tops if not is_terminating(top)} - work.jobs.keys())
    return work


def remains_of(client: Client, jobs: Iterable[QueuedJob]) -> list[Ref]:
    """What Kueue has yet to let go of, once these jobs are deleted. Without Kueue it would never go."""
    owners, uids = Owners(client), {uid for job in jobs for uid in job.uids}

    def descends(chain: list[Obj]) -> bool:
        return any(one["uid"] in uids for obj in chain for one in (obj["metadata"], *owners_of(obj)))

    def is_left(workload: Obj) -> bool:
        chains = owners.chains_of(workload)
        is_orphan = bool(owners_of(workload)) and not chains
        return is_orphan or any(map(descends, [[workload], *chains]))

    try:
        pods = client.list(client.resource("", "Pod"), labels=GATED_BY_KUEUE, metadata_only=True)
    except Forbidden:  # which the survey has said
        pods = []
    held = (
        pod for pod in pods if GATED_BY_KUEUE in pod["metadata"].get("finalizers", ()) and descends(owners.chain(pod))
    )
    return list(map(ref_of, (*filter(is_left, _unfinished_workloads(client)), *held)))


def is_held_back(obj: Obj) -> bool:
    """Whether it, or each run of a CronJob, waits for Kueue to let it start."""
    if is_terminating(obj) or has_ended(obj):
        return False
    if obj["kind"] == "Pod":
        return any(gate["name"].startswith(f"{KUEUE_GROUP}/") for gate in dig(obj, "spec", "schedulingGates") or ())
    if obj["kind"] == "CronJob":
        run = {"metadata": {}, **obj["spec"]["jobTemplate"]}
        return not is_suspended(obj) and QUEUE_LABEL in labels_of(run) and is_suspended(run)
    return QUEUE_LABEL in labels_of(obj) and is_suspended(obj)


def _held_back(client: Client, unseen: list[str]) -> list[Obj]:
    def of_kind(kind: str) -> list[Obj]:
        selector = {"Pod": {"fields": "status.phase=Pending"}, "CronJob": {}}.get(kind, {"labels": QUEUE_LABEL})
        try:
            return client.list_if_served(
                WORK_GROUPS[kind], kind, trim=lambda obj: _head(obj) if is_held_back(obj) else None, **selector
            )
        except Forbidden:
            unseen.append(kind)
            return []

    found = [obj for objects in in_parallel(of_kind, WORK_GROUPS) for obj in objects]
    unseen.sort()
    return found


def _unfinished_workloads(client: Client) -> list[Obj]:
    def trim(workload: Obj) -> Obj | None:
        return None if is_finished(workload) else _head(workload) | {"key": key_of(workload)}

    return client.list_if_served(KUEUE_GROUP, "Workload", trim=trim)


def _head(obj: Obj) -> Obj:
    """A job's spec and its annotations may hold secrets, which must stay out of the task's diff."""
    metadata = pick(obj["metadata"], "name", "namespace", "uid", "ownerReferences", "deletionTimestamp")
    return pick(obj, "apiVersion", "kind") | {"metadata": metadata}
