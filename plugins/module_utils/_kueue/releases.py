"""Kueue's releases, and all that differs between them. No other file names a version."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import count
from typing import Any, NamedTuple

# Kueue's has a third number only where that patch behaves unlike the one in RELEASES: see `modelled`.
Version = tuple[int, ...]


class Release(NamedTuple):
    version: Version
    patch: int  # the one that is meant where none is named
    red_hat: Version | None = None  # the Red Hat build that holds it
    red_hat_is_out: bool = True  # until then it may come to hold a later Kueue

    @property
    def tag(self) -> str:
        return f"{version_text(self.version)}.{self.patch}"


RELEASES = (
    Release((0, 11), 9, red_hat=(1, 0)),
    Release((0, 12), 10, red_hat=(1, 1)),
    Release((0, 13), 4),
    Release((0, 14), 8, red_hat=(1, 2)),
    Release((0, 15), 8),
    Release((0, 16), 6, red_hat=(1, 3)),
    Release((0, 17), 8),
    Release((0, 18), 6, red_hat=(1, 4)),
    Release((0, 19), 2, red_hat=(1, 5), red_hat_is_out=False),
)
OLDEST_KUEUE, NEWEST_KUEUE = RELEASES[0].version, RELEASES[-1].version
NEWER_KUEUE = (NEWEST_KUEUE[0], NEWEST_KUEUE[1] + 1)  # stands for any release that the table lacks
RELEASE_OF = {release.version: release for release in RELEASES}
# Installed where no manifest is named, and assumed where nothing states a version. A playbook relies on both: the next
# release would evict work whose pods are slow to start, and leave Kubeflow's jobs out of the queues.
DEFAULT_KUEUE: Version = (0, 18)
KUEUE_OF_RHBOK = {release.red_hat: release.version for release in RELEASES if release.red_hat}
# The last patch of Kueue before the commit that each of the catalog's images was built from.
_PATCH_IN_RHBOK: dict[Version, int] = {(1, 2, 0): 5, (1, 3, 0): 1, (1, 3, 1): 5, (1, 4, 0): 3, (1, 4, 1): 4}
# What an administrator must know before an upgrade, by the version of the Red Hat build that brings it.
RED_HAT_UPGRADE_NOTES = {
    (1, 1): "From 1.1, a LocalQueue named default takes every new job in its namespace that names no queue.",
    (1, 3): "From 1.3, a job in a namespace without the label kueue.openshift.io/managed=true is ignored, even if it "
    "names a queue; and queues are stored as v1beta2, so v1beta1 can be read only while Kueue runs.",
    (1, 3, 0): "From 1.3, gang scheduling also evicts a job that loses a pod and does not have it back in 5 minutes.",
    (1, 4, 1): "From 1.4.1, webhooks refuse a write to a queue or flavor that was invalid and accepted until now.",
    (1, 5): "From 1.5, gang scheduling is on unless the Kueue resource says None, and its timeout is 30 minutes.",
}
# By the release that no longer knows them.
REMOVED_GATES = {
    (0, 12): ("AdmissionCheckValidationRules", "KeepQuotaForProvReqRetry"),
    (0, 13): ("MultiplePreemptions", "TASProfileMostFreeCapacity", "WorkloadResourceRequestsSummary"),
    (0, 14): ("QueueVisibility",),
    (0, 15): ("ExposeFlavorsInLocalQueue", "ManagedJobsNamespaceSelector", "ProvisioningACC"),
    (0, 16): ("ConfigurableResourceTransformations",),
    (0, 17): ("FlavorFungibilityImplicitPreferenceDefault", "TASProfileLeastFreeCapacity"),
    (0, 19): (
        "DRAExtendedResources",
        "DynamicResourceAllocation",
        "LendingLimit",
        "LocalQueueDefaulting",
        "MultiKueueBatchJobWithManagedBy",
        "SanitizePodSets",
    ),
}
# By the release from which each can have only this value.
LOCKED_GATES = {
    (0, 13): {"ManagedJobsNamespaceSelector": True},
    (0, 14): {"ConfigurableResourceTransformations": True, "ProvisioningACC": True},
    (0, 17): {
        "HierarchicalCohorts": True,
        "LendingLimit": True,
        "LocalQueueDefaulting": True,
        "MultiKueueBatchJobWithManagedBy": True,
        "ObjectRetentionPolicies": True,
        "PropagateBatchJobLabelsToWorkload": True,
        "SanitizePodSets": True,
    },
    (0, 18): {
        "DRAExtendedResources": False,
        "DynamicResourceAllocation": False,
        "MultiKueueRedoAdmissionOnEvictionInWorker": True,
        "MultiKueueWaitForWorkloadAdmitted": True,
        "SkipFinalizersForPodsSuspendedByParent": True,
    },
    (0, 19): {"ManagedJobsNamespaceSelectorAlwaysRespected": True, "MultiKueueAllowInsecureKubeconfigs": False},
}


def _since(*releases: str) -> Any:
    """The last holds for all that follow. Those before it got a backport, which holds within their minor version."""
    return field(metadata={"since": releases})  # pylint: disable=invalid-field-call


@dataclass(frozen=True, slots=True)
class Features:
    """Each holds from the named release on, with default feature gates."""

    # The scheduler's decisions, which docs/model.md explains.

    # A branch of the tree reclaims its own quota, and borrowing nearer goes first.
    hierarchical_reclaim: bool = _since("0.12")
    # A flavor that needs preemption ranks last unless it has victims.
    flavors_need_victims: bool = _since("0.12.3")
    # A borrower's share is at least 1.
    borrowers_have_a_share: bool = _since("0.12.8", "0.13.3")
    # Of two otherwise equal flavors, the one that borrows less after preemption wins.
    flavors_ranked_by_borrowing: bool = _since("0.13")
    # The last fit check takes victims' usage off their queue, not off the preemptor's.
    victims_credit_their_own_queue: bool = _since("0.13.5")
    # Under `BestEffortFIFO` a preemptor goes first until it is admitted.
    preemptor_stays_head: bool = _since("0.13.6", "0.14.1")
    # Shares are compared unrounded, and `weightedShare` is rounded up.
    exact_shares: bool = _since("0.13.5")
    # A missing Topology makes a queue inactive, and a queue without flavors admits nothing.
    topologies: bool = _since("0.14")
    # Inadmissible workloads return after the preemptor and its victims have had their turn.
    inadmissible_requeue_late: bool = _since("0.15.5", "0.16.2")
    # A WorkloadPriorityClass's new value reaches existing workloads.
    priorities_follow_their_class: bool = _since("0.15.3")
    # Under fair sharing, a request within nominal quota goes first.
    nominal_goes_first: bool = _since("0.15.5", "0.16.2")
    # Under fair sharing, a request within nominal quota reclaims whatever the shares.
    nominal_before_share: bool = _since("0.15.6", "0.16.3")
    # Before, a workload whose requests Kueue fills in, as from its limits, woke itself. If its flavor search took
    # several cycles, it blocked its queue.
    adjusted_workloads_stay_parked: bool = _since("0.15.7", "0.16.4")
    # `flavorFungibility.preference` does what it says. Before, each of its values did what the other says.
    preference_is_not_reversed: bool = _since("0.16.2")
    # A request of zero needs no quota.
    uncovered_zero_is_ignored: bool = _since("0.16")
    # The search for victims overlooks a `pods` quota, so a head can be retried for ever and block its queue.
    victim_search_ignores_pods: bool = _since("0.18")
    # A flavor without victims also ranks last under `PreemptionOverBorrowing`.
    flavors_without_victims_last: bool = _since("0.18.5", "0.19.1")
    # A node selector is held against a flavor's own label keys, not those of its whole group.
    selectors_see_one_flavor: bool = _since("0.17.6", "0.18.2")
    # A head that lost its quota within a cycle goes on with the next flavor.
    flavor_search_resumes: bool = _since("0.18.5", "0.19.1")
    # Equal workloads are inadmissible with the first that fails.
    equals_are_inadmissible_together: bool = _since("0.18")
    # Under fair sharing, a borrower with a share of zero can be preempted.
    shareless_borrowers_yield: bool = _since("0.17")

    # Topology-aware scheduling, which docs/topology.md explains.

    # Required node affinity rules nodes out.
    placement_sees_affinity: bool = _since("0.14.5")
    # Before, an unconstrained pod set took the emptiest nodes.
    unconstrained_fills_gaps: bool = _since("0.15")
    # The API server takes no admission with an empty placement. Before, a group with one held quota and never ran.
    empty_placement_is_refused: bool = _since("0.15")
    # A pod needs room for resources that are excluded from quota or transformed.
    placement_sees_uncharged_resources: bool = _since("0.15.4", "0.16.1")
    # A placed pod set may have other flavors, for resources that are not on nodes.
    topology_beside_plain_flavors: bool = _since("0.15.6", "0.16.3")
    # Candidates are sought for all placed pod sets, not only the one that lacks room.
    preempts_for_every_pod_set: bool = _since("0.15.8", "0.16.5")
    # A taint can make a node lost.
    taints_fail_nodes: bool = _since("0.17")
    # A pod set that asks only for slices is evicted if a lost node breaks one.
    broken_slices_lose_their_level: bool = _since("0.17")
    # Before, one full node in a rack made a leader look free of charge. Kueue then fails to write the admission, and
    # the group blocks its queue.
    leader_takes_room: bool = _since("0.16.7", "0.17.2")
    # Before, a lost node evicted pods with several resources unless their queue had quota for the workload a second
    # time.
    replacement_needs_no_quota: bool = _since("0.16.8", "0.17.3")
    # Before, two flavors of the same hosts each gave out all their room.
    flavors_share_nodes: bool = _since("0.18")
    # Resources that are excluded from quota or transformed count as taken once the pod is placed.
    uncharged_resources_take_room: bool = _since("0.17.5", "0.18.1")
    # A head whose room went to an earlier head is placed again in the same cycle.
    placement_is_retried: bool = _since("0.17.6", "0.18.2")
    # Slices may have slices.
    slices_nest: bool = _since("0.19")
    # The leader goes where it leaves room for the workers, and may request nothing.
    leader_goes_where_it_fits: bool = _since("0.18.5", "0.19.1")
    # A group whose leader lacks one of the workers' resources, such as GPUs, may never get past its first flavor, and
    # then blocks its queue.
    resources_go_in_hash_order: bool = _since("0.18.5", "0.19.1")
    # The end of a pod that Kueue did not place wakes waiting work.
    freed_nodes_requeue: bool = _since("0.18.5", "0.19.1")
    # Before, pods lost in rack `r1` could move to rack `r10`.
    replacement_keeps_to_its_domain: bool = _since("0.18.6", "0.19.2")

    # Admission fair sharing, resource transformations and DRA, which docs/model.md explains.

    # Admission fair sharing needs no feature gate.
    usage_orders_admission: bool = _since("0.15")
    # A transformation may have `multiplyBy`.
    transformations_multiply: bool = _since("0.16")
    # An input is no longer rounded up to whole units first.
    transformations_take_fractions: bool = _since("0.17.7", "0.18.3")
    # Kueue starts from the usage in a LocalQueue's status, and not from the quota that the LocalQueue holds.
    usage_survives_a_restart: bool = _since("0.17.7", "0.18.3")
    # DRA needs no feature gate. Before, claims are ignored.
    devices_are_charged: bool = _since("0.18")
    # An entry penalty is no longer cut to thousandths.
    penalties_are_not_rounded: bool = _since("0.18.5", "0.19.1")
    # An output adds to a request of its name, is never negative, and `multiplyBy` leaves a retained input alone.
    outputs_add_to_requests: bool = _since("0.18.5", "0.19.1")
    # A request that a DeviceClass backs is charged as that class.
    extended_resources_are_devices: bool = _since("0.19")

    # Which jobs are managed, and what they are charged.
    local_queue_defaulting: bool = _since("0.12")
    jax_jobs: bool = _since("0.12")
    train_jobs: bool = _since("0.14")
    pod_set_groups: bool = _since("0.13")
    pod_set_groups_are_validated: bool = _since("0.14.2")
    nested_slices_are_known: bool = _since("0.17")
    ray_jobs_on_existing_clusters: bool = _since("0.13.7", "0.14.2")
    queue_annotation_is_ignored: bool = _since("0.15")
    pod_framework_is_implied: bool = _since("0.15")
    jobs_need_a_managed_namespace: bool = _since("0.15")  # ManagedJobsNamespaceSelectorAlwaysRespected
    stateful_sets_have_own_workloads: bool = _since("0.15.6", "0.16.2")  # and not those of their pods
    ray_services: bool = _since("0.17")
    spark_applications: bool = _since("0.17")
    ray_cleanup_is_charged: bool = _since("0.17.6", "0.18.2")
    ray_submitter_sidecar_is_charged: bool = _since("0.17.7", "0.18.3")
    ray_autoscaler_is_charged: bool = _since("0.19")
    elastic_jobs: bool = _since("0.18")
    ten_pod_sets: bool = _since("0.18")
    eighteen_pod_sets: bool = _since("0.19")
    pod_limits_stand_in_for_requests: bool = _since("0.17.7", "0.18.3")

    # Its settings.
    pod_options_are_ignored: bool = _since("0.15")
    recovery_times_out_by_default: bool = _since("0.16")
    gang_scheduling_by_default: bool = _since("0.19")

    # The API: its versions, fields and limits.
    admission_fair_sharing: bool = _since("0.12")
    pod_set_updates: bool = _since("0.12")
    pod_set_merge_policy: bool = _since("0.12")
    cohort_v1beta1: bool = _since("0.13")
    sixteen_topology_levels: bool = _since("0.13")
    topology_v1beta1: bool = _since("0.14")
    larger_resource_groups: bool = _since("0.14")
    weight_has_a_floor: bool = _since("0.12.10", "0.13.5")
    v1beta2: bool = _since("0.15")
    flavor_preference: bool = _since("0.15")
    cluster_profiles: bool = _since("0.15")
    v1beta2_is_stored: bool = _since("0.16")
    on_flavors_is_validated: bool = _since("0.16.6", "0.17.1")
    twenty_multikueue_clusters: bool = _since("0.16")
    concurrent_admission: bool = _since("0.18")
    multikueue_quota_management: bool = _since("0.18")
    topology_flavor_taints_are_mutable: bool = _since("0.17")

    # The Red Hat build, by the Kueue that it holds.
    red_hat_ships_cohorts_and_topologies: bool = _since("0.14")
    red_hat_spares_batch_roles: bool = _since("0.14")
    red_hat_multikueue: bool = _since("0.16")
    red_hat_looks_for_operators: bool = _since("0.16")  # of JobSet and LeaderWorkerSet, and is Degraded without
    red_hat_admission_fair_sharing: bool = _since("0.18")
    red_hat_device_class_mappings: bool = _since("0.18")
    red_hat_pods_ready: bool = _since("0.19")


@cache
def features_of(version: Version) -> Features:
    exact = (*version[:2], patch_of(version))

    def holds(*firsts: Version) -> bool:
        return exact >= firsts[-1] or any(exact[:2] == first[:2] and exact >= first for first in firsts)

    return Features(**{name: holds(*firsts) for name, firsts in _firsts().items()})


def since(feature: str) -> Version:
    """The first release that has this field of Features. Only `features_of` knows of one that came with a patch."""
    (first,) = _firsts()[feature]
    major, minor = first
    return major, minor


@cache
def _firsts() -> dict[str, tuple[Version, ...]]:
    return {entry.name: tuple(map(version_numbers, entry.metadata["since"])) for entry in fields(Features)}


def patch_of(version: Version) -> int:
    return version[2] if len(version) > 2 else RELEASE_OF[version].patch if version in RELEASE_OF else 0


def modelled(version: Version) -> Version:
    """One version for all the patches that behave alike, so that a move between them is no change to a plan."""
    minor, features = version[:2], features_of(version)
    if features == features_of(minor):
        return minor
    return next(each for patch in count() if features_of(each := (*minor, patch)) == features)


def kueue_of_rhbok(build: Version) -> Version | None:
    held = KUEUE_OF_RHBOK.get(build[:2])
    return modelled((*held, _PATCH_IN_RHBOK[build])) if held and build in _PATCH_IN_RHBOK else held


def is_newer(version: Version) -> bool:
    """Than any release in the table."""
    return version[:2] > NEWEST_KUEUE


def version_numbers(text: str) -> tuple[int, ...]:
    """The two or three numbers of a version such as v0.18.6-rc.1, or none if it is no version."""
    match = re.fullmatch(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,9}).*|[-.+].*)?", text)
    return tuple(int(number) for number in match.groups() if number) if match else ()


def parse_version(text: str) -> Version | None:
    """Without its patch."""
    return version_numbers(text)[:2] or None


def version_text(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
