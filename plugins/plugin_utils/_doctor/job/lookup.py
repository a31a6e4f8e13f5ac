"""From a name to one job, with all that it made and the Workloads that stand for it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from ....module_utils._jobs.kinds import JOB_KINDS, PARENT_KINDS
from ....module_utils._jobs.pod_groups import group_name_of
from ....module_utils._k8s.errors import BadInput
from ....module_utils._k8s.kinds import Obj, Ref, controlling_owner, owners_of
from ....module_utils._k8s.wording import did_you_mean, listing
from ....module_utils._kueue.workload import job_of_key
from ....module_utils._kueue.workload_objects import is_finished, key_of, seconds_of
from .answer import one_of
from .inquiry import Inquiry

_KINDS = (*JOB_KINDS, *PARENT_KINDS, "Workload")
# By the kind of a job that cannot be seen: the kind that may have made it, and the name that this would give it.
_MADE_BY = {
    "Pod": ("Deployment", re.compile(r"(.+)-[b-df-hj-np-tv-z2-9]{6,10}-[b-df-hj-np-tv-z2-9]{5}")),
    "Job": ("CronJob", re.compile(r"(.+)-[0-9]{8,}")),
    "StatefulSet": ("Notebook", re.compile(r"(.+)")),
}
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class Job:
    ref: Ref
    parts: list[Ref]  # itself, and then all that it made
    keys: list[str]  # of its unfinished Workloads
    finished: list[Obj]  # its other Workloads, the latest last
    notes: tuple[str, ...] = ()


def find_job(inquiry: Inquiry, asked: Ref) -> Job:
    """Raises BadInput with the candidates unless the name fits exactly one."""
    family = _Family(inquiry)
    named = [ref for ref in family.members if _fits(ref, asked)]
    named = named or [ref for ref in family.presumed if _fits(ref, asked)]
    # A Notebook and its StatefulSet have one name, and are one job.
    tops = sorted(ref for ref in named if set(family.above(ref)).isdisjoint(named))
    if not tops:
        raise _not_found(inquiry, family, asked)
    if tops[1:]:
        message = f"job: {len(tops)} jobs are called {asked.namespace}/{asked.name}: {listing(tops, _MOST_CANDIDATES)}"
        raise BadInput(message, f"Name one with its kind, as in -e kueue_job={tops[0]}.")
    return family.job(tops[0])


def _fits(ref: Ref, asked: Ref) -> bool:
    return ref.name == asked.name and asked.kind.lower() in ("", ref.kind.lower())


class _Family:
    """Who made whom in one namespace. A job that cannot be seen is known by its Workload."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._objects = {ref: obj for ref, obj in inquiry.objects.items() if ref.kind in _KINDS}
        self._keys: dict[Ref, list[str]] = {}
        for key, workload in inquiry.world.workloads.items():
            if workload.namespace == inquiry.namespace:
                obj = inquiry.case.workload_objects.get(key)
                self._keys.setdefault(job_of_key(key_of(obj) if obj else key), []).append(key)
        self.makers = {
            ref: maker for ref, obj in self._objects.items() if (maker := _maker(inquiry, ref, obj)) not in (None, ref)
        }
        self.members = {*self._objects, *self._keys, *filter(None, self.makers.values())}
        self.presumed: set[Ref] = set()
        self._by_name: set[Ref] = set()
        for ref in sorted(self.members - self._objects.keys()):
            kind, pattern = _MADE_BY.get(ref.kind, ("", None))
            if pattern and (match := pattern.fullmatch(ref.name)):
                maker = self.makers[ref] = Ref(kind, ref.namespace, match[1])
                self._by_name.add(ref)
                self.presumed |= {maker} - self.members

    def above(self, ref: Ref) -> Iterator[Ref]:
        seen = {ref}
        while (maker := self.makers.get(ref)) and maker not in seen:
            seen.add(ref := maker)
            yield ref

    def job(self, ref: Ref) -> Job:
        """A part of a job that is queued as a whole stands for that job."""
        job = self._with_parts(ref)
        wholes = (self._with_parts(maker) for maker in self.above(ref) if self._is_queued_itself(maker))
        whole = next(wholes, None) if ref.kind == "Workload" or not (job.keys or job.finished) else None
        if whole:
            return Job(whole.ref, whole.parts, whole.keys, whole.finished, (f"{ref} is a part of {whole.ref}.",))
        return job

    def _is_queued_itself(self, ref: Ref) -> bool:
        return ref in self._keys or any(one.kind == "Workload" and maker == ref for one, maker in self.makers.items())

    def _with_parts(self, ref: Ref) -> Job:
        depths = {one: chain.index(ref) for one in self.members if ref in (chain := [one, *self.above(one)])}
        parts = [ref, *sorted(depths.keys() - {ref}, key=lambda one: (depths[one], one))]
        keys = sorted(key for part in parts for key in self._keys.get(part, ()))
        workloads = (self._objects[part] for part in parts if part.kind == "Workload" and part in self._objects)
        finished = sorted(
            filter(is_finished, workloads), key=lambda one: seconds_of(one["metadata"].get("creationTimestamp"))
        )
        by_name = [part for part in parts[1:] if part in self._by_name]
        notes = [f"Only the name links {listing(by_name, 2)} to {ref}, as the objects could not be seen."]
        return Job(ref, parts, keys, finished, tuple(notes * bool(by_name)))


def _maker(inquiry: Inquiry, ref: Ref, obj: Obj) -> Ref | None:
    if ref.kind == "Workload":
        return job_of_key(key_of(obj))
    if (group := group_name_of(obj)) and not owners_of(obj):
        return Ref("Pod", ref.namespace, group)
    chain, owner = inquiry.world.work.owners(obj), controlling_owner(obj)
    if chain[1:] or not owner:
        return chain[1] if chain[1:] else None
    return Ref(str(owner["kind"]), ref.namespace, str(owner["name"]))  # a CronJob


def _not_found(inquiry: Inquiry, family: _Family, asked: Ref) -> BadInput:
    namespace, hidden = asked.namespace, [kind for kind in ("Workload", *_KINDS) if kind in inquiry.hidden]
    if {"Workload", "Job"} <= inquiry.hidden and not family.members:
        who = "This account may not list" if inquiry.is_live else "The snapshot was saved without"
        return BadInput(
            f"job: {who} the jobs and Workloads of namespace {namespace}",
            "Check the namespace's name. An administrator can bind kueue-batch-user-role to you there.",
        )
    namespaces = inquiry.case.snapshot.named("Namespace")
    if not family.members and "Namespace" not in inquiry.hidden and namespace not in namespaces:
        message = f"job: there is no namespace {namespace}{did_you_mean(namespace, namespaces)}"
        return BadInput(message, "Give the job as NAMESPACE/NAME.")
    tops = sorted(ref for ref in family.members if family.makers.get(ref) not in family.members)
    near = _near(
        asked.name, [*tops, *sorted(family.presumed - {one for one in family.presumed if one.kind == "Notebook"})]
    )
    remedy = f"Did you mean {one_of(near, _MOST_CANDIDATES)}?" if near else ""
    remedy = remedy or (f"It has {listing(tops, _MOST_CANDIDATES)}." if tops else "It has no jobs.")
    if hidden:
        remedy += f" A {one_of(dict.fromkeys(hidden))} that has no Workload could not be seen."
    elif not inquiry.is_live:
        remedy += " A saved snapshot has no finished jobs."
    return BadInput(f"job: namespace {namespace} has no {asked.kind or 'job'} called {asked.name[:300]}", remedy)


def _near(name: str, refs: Iterable[Ref]) -> list[Ref]:
    by_name: dict[str, list[Ref]] = {}
    for ref in refs:
        by_name.setdefault(ref.name, []).append(ref)
    close = get_close_matches(name.lower(), by_name, n=3, cutoff=0.7)
    begun = [other for other in by_name if other.startswith(name.lower())]
    return [ref for other in dict.fromkeys([*close, *begun]) for ref in by_name[other]][:_MOST_CANDIDATES]
