"""Jobs whose pods another release of Kueue counts otherwise, so that their Workloads no longer match them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._jobs.cursor import Cursor
from ...module_utils._jobs.kinds import JOB_KINDS
from ...module_utils._jobs.shapes import is_elastic
from ...module_utils._jobs.status import RAY_KINDS
from ...module_utils._kueue.releases import Version, features_of
from ...module_utils._kueue.workload import Workload
from .uptake_rules import Rules

NO_MATCHING_WORKLOAD = "NoMatchingWorkload"  # as the reason of an eviction


def counts_otherwise(was: Version, now: Version) -> bool:
    """The autoscaler is not among these: only an elastic job has one, and Kueue holds that to its counts alone."""
    before, after = (
        (features.ray_cleanup_is_charged, features.ray_submitter_sidecar_is_charged)
        for features in map(features_of, (was, now))
    )
    return before != after


def recounted(before: Rules, after: Rules) -> Iterator[Workload]:
    """The Workloads that the new Kueue derives, where their containers are not those that the old one did."""
    was, now = before.installation.version, after.installation.version
    for kind in RAY_KINDS if counts_otherwise(was, now) else ():
        shape_of = JOB_KINDS[kind].shape_of
        for _ref, job in sorted(before.snapshot.of(kind).items()):
            workloads = after.submission_of([job]).workloads
            if workloads and shape_of and not is_elastic(Cursor(job), now):
                heads = [shape_of(Cursor(job), version).roles[:1] for version in (was, now)]
                yield from workloads if heads[0] != heads[1] else ()


def with_requests_of(recount: Workload, present: Workload) -> Workload:
    """A job that runs has its flavors' labels and tolerations in its templates, and Kueue takes those out again."""
    recounts = {pod_set.name: pod_set for pod_set in recount.pod_sets}
    pairs = ((one, recounts.get(one.name, one)) for one in present.pod_sets)
    pod_sets = tuple(replace(one, requests=new.requests, node_requests=new.node_requests) for one, new in pairs)
    return replace(recount if present.admission else present, pod_sets=pod_sets)
