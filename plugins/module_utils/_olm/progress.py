"""How far OLM has got with a Subscription: done, in need of approval, still at work, or stuck for good."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from .._k8s.errors import ClusterError
from .._k8s.kinds import Obj, dig, name_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._kueue.releases import version_numbers
from .changes import too_many_groups
from .packages import OperatorState, Request, version_in, version_of

_START_AGAIN = "Then delete the Subscription and its ClusterServiceVersion, and install again."
_FAILURES = {
    "BundleUnpackFailed": (
        "OLM could not fetch the operator's bundle",
        "Check the pull secret and mirrors, and delete the failed unpacking Job and its ConfigMap in the catalog's "
        f"namespace. {_START_AGAIN}",
    ),
    "InstallPlanFailed": ("A step of the InstallPlan failed", f"Remove the cause. {_START_AGAIN}"),
    "InstallPlanMissing": (
        "The InstallPlan was deleted",
        "Delete the Subscription and install again, so that OLM makes a new one.",
    ),
}
_CSV_REMEDIES = {
    "UnsupportedOperatorGroup": "Correct the OperatorGroup's targetNamespaces: none means AllNamespaces.",
    "TooManyOperatorGroups": "Leave exactly one OperatorGroup in the namespace.",
    "InterOperatorGroupOwnerConflict": "Another installation provides the same APIs: remove one of the two.",
}
# OLM leaves these by itself: it retries, or the one OperatorGroup is there by now and it has yet to notice.
_PASSING_CSV_FAILURES = (
    "ComponentUnhealthy",
    "InstallComponentFailed",
    "NeedsReinstall",
    "NoOperatorGroup",
    "TooManyOperatorGroups",
    "APIServiceResourceIssue",
    "APIServiceResourcesNeedReinstall",
)


@dataclass(frozen=True)
class Ready:
    csv: Obj
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Approve:
    plan: Obj
    csv: str


def complaints(state: OperatorState) -> dict[str, Obj]:
    """The Subscription's conditions that are true, by type."""
    conditions = dig(state.subscription, "status", "conditions") or ()
    return {condition["type"]: condition for condition in conditions if condition.get("status") == "True"}


def progress(
    request: Request, state: OperatorState, version: str = "", stale: Collection[Obj] = ()
) -> Ready | Approve | NotYet:
    """Raises where waiting cannot help.

    `version` is the one to get to, if OLM was just told to move. `stale` are conditions from before it was told:
    they carry no generation.
    """
    if state.subscription is None:
        raise ClusterError(f"The Subscription of {request.name} was deleted during the run", "Run again.")
    if len(state.groups) > 1:
        raise too_many_groups(state)
    if not state.groups:
        raise ClusterError(f"The OperatorGroup in {state.namespace} was deleted during the run", "Run again.")
    csv, coming = state.installed_csv, dig(state.subscription, "status", "currentCSV")
    plan = state.install_plan
    gated = plan is not None and dig(plan, "status", "phase") == "RequiresApproval" and not plan["spec"].get("approved")
    if plan and gated and (approval := _approval(request, state, plan)):
        return approval
    obstacle = _obstacle(request, state, stale)
    if csv and dig(csv, "status", "phase") == "Succeeded":
        behind = bool(version) and version_numbers(version_of(csv)) < version_numbers(version)
        # What holds back a later version is no reason to fail while the wanted one runs.
        if gated or (not behind and (obstacle or coming in (None, name_of(csv)))):
            return Ready(csv, tuple(_warnings(request, state, csv, obstacle)))
    if isinstance(obstacle, ClusterError):
        raise obstacle
    for candidate in state.csvs:
        if name_of(candidate) == (coming or name_of(candidate)) and dig(candidate, "status", "phase") != "Succeeded":
            return _csv_progress(candidate)
    return obstacle or _stage(state, version)


def _approval(request: Request, state: OperatorState, plan: Obj) -> Approve | None:
    """A plan is approved for the first installation and for the pinned CSV, never for whatever comes later."""
    names = dig(plan, "spec", "clusterServiceVersionNames") or []
    wanted = request.starting_csv
    installed = dig(state.subscription, "status", "installedCSV")
    if installed and (wanted not in names or wanted == installed):
        return None
    wanted = wanted or dig(state.subscription, "spec", "startingCSV") or dig(state.subscription, "status", "currentCSV")
    if not wanted:
        return None
    place = f"The InstallPlan {name_of(plan)} in {state.namespace}"
    if wanted not in names:
        raise ClusterError(
            f"{place} would install {listing(names)}, and not {wanted}",
            "Approve it yourself, or delete it and the Subscription and install again.",
        )
    foreign = [
        csv
        for other in state.neighbours
        if (csv := dig(other, "status", "currentCSV")) in names and csv != dig(other, "status", "installedCSV")
    ]
    if foreign:
        raise ClusterError(
            f"{place} needs approval and would also install {listing(foreign)}, "
            "as one manual Subscription makes the whole namespace manual",
            "Approve it yourself, or install this operator in a namespace of its own.",
        )
    return Approve(plan, wanted)


def _obstacle(request: Request, state: OperatorState, stale: Collection[Obj]) -> ClusterError | NotYet | None:
    conditions = complaints(state)
    catalog = conditions.get("CatalogSourcesUnhealthy", {}).get("message", "")
    own_catalog = "targeted catalogsource" in catalog.lower()
    for kind, condition in conditions.items():
        said = condition.get("message") or condition.get("reason", "")
        error = None
        if kind == "CatalogSourcesUnhealthy" and own_catalog and "missing" in catalog:
            error = ClusterError(
                f"The catalog of {request.name} does not exist: {said}", "Set source to one that does."
            )
        elif kind in _FAILURES:
            cause, remedy = _FAILURES[kind]
            error = ClusterError(f"{cause}, for {request.name} in {state.namespace}: {said}", remedy)
        elif condition.get("reason") == "ConstraintsNotSatisfiable" and not own_catalog:
            error = ClusterError(
                f"OLM cannot resolve the Subscriptions in {state.namespace}: {said}", _resolution_remedy(state, said)
            )
        if error:
            return NotYet(error.message, error.remedy) if condition in stale else error
    if dig(state.install_plan, "status", "phase") == "Failed":
        cause, remedy = _FAILURES["InstallPlanFailed"]
        reasons = [condition.get("message", "") for condition in dig(state.install_plan, "status", "conditions") or ()]
        return ClusterError(f"{cause}, for {request.name} in {state.namespace}: {' '.join(reasons)}", remedy)
    if own_catalog or "ResolutionFailed" in conditions:
        said = catalog if own_catalog else conditions["ResolutionFailed"].get("message", "")
        return NotYet(
            f"OLM cannot read a catalog: {said}",
            "Check the CatalogSource and its pod (oc get catalogsources,pods -n openshift-marketplace).",
        )
    return None


def _resolution_remedy(state: OperatorState, said: str) -> str:
    remedy = "Remove the conflict that the message names."
    if "not referenced by a subscription" in said:
        remedy = f"Delete that leftover ClusterServiceVersion from {state.namespace}, and install again."
    elif "no operators found" in said:
        remedy = "Correct the catalog, package, channel or starting CSV that the message names."
    if state.neighbours:
        remedy += f" The fault may be another Subscription's: {listing(map(name_of, state.neighbours))}."
    return remedy


def _csv_progress(csv: Obj) -> NotYet:
    status, namespace = csv.get("status") or {}, csv["metadata"]["namespace"]
    reason = status.get("reason", "")
    details = ": ".join(filter(None, (reason, status.get("message"))))
    seen = f"the ClusterServiceVersion {name_of(csv)} is {status.get('phase', 'new')}" + (details and f" ({details})")
    remedy = _CSV_REMEDIES.get(reason, f"Look at the operator's pods and events (oc get pods,events -n {namespace}).")
    if status.get("phase") == "Failed" and reason not in _PASSING_CSV_FAILURES:
        raise ClusterError(f"T{seen[1:]}", remedy)
    return NotYet(seen, remedy)


def _stage(state: OperatorState, version: str) -> NotYet:
    if "BundleUnpacking" in complaints(state):
        return NotYet("OLM is unpacking the bundle", "That may take 10 minutes: wait, or raise wait_timeout.")
    if csv := state.installed_csv:
        return NotYet(
            f"{name_of(csv)} is installed, and OLM has not moved on to {version or 'the next version'}",
            "If the channel has no upgrade from that version, use reinstall: true.",
        )
    if name := dig(state.subscription, "status", "installedCSV"):
        return NotYet(f"the ClusterServiceVersion {name} does not exist", "Delete the Subscription and install again.")
    if state.install_plan:
        phase = dig(state.install_plan, "status", "phase") or "new"
        return NotYet(f"the InstallPlan {name_of(state.install_plan)} is {phase}", "Look at its status.")
    return NotYet(
        "OLM has made no InstallPlan", "Check the catalog-operator pod in openshift-operator-lifecycle-manager."
    )


def _warnings(request: Request, state: OperatorState, csv: Obj, obstacle: ClusterError | NotYet | None) -> list[str]:
    warnings = []
    if obstacle:
        seen = obstacle.seen if isinstance(obstacle, NotYet) else obstacle.message
        warnings.append(f"{name_of(csv)} runs but gets no updates. {seen.rstrip('.')}. {obstacle.remedy}")
    pinned = request.starting_csv and dig(state.subscription, "spec", "installPlanApproval") == "Manual"
    if pinned and version_in(request.starting_csv) != version_in(name_of(csv)):
        warnings.append(f"{name_of(csv)} is installed, and no InstallPlan leads to {request.starting_csv}.")
    return warnings
