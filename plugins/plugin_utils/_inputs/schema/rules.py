"""What Kueue demands of several fields together, in its CEL rules and its webhooks.

Most Red Hat builds do not register those webhooks, so nothing else would catch these. A rule is given a value in
which any part may be missing, or None because it was invalid; it then says nothing about that part.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.kinds import Obj, dig
from ....module_utils._k8s.names import DNS_SUBDOMAIN
from ....module_utils._k8s.quantity import value_of
from ....module_utils._k8s.wording import listing, nearest
from ....module_utils._kueue.releases import Version, features_of, since
from ....module_utils._kueue.validation.problems import KeyPath, Problem, quoted
from ....module_utils._kueue.validation.scalars import NAME, amount_problems
from ....module_utils._kueue.validation.shapes import ALWAYS, Rule, count_problems

MOST_GROUPS = 16
MOST_PER_GROUP = {ALWAYS: 16, since("larger_resource_groups"): 64}
_LIMITS = ("borrowingLimit", "lendingLimit")


def _groups(spec: Obj) -> list[Obj]:
    return spec.get("resourceGroups") or []


def _flavors(spec: Obj) -> Iterator[tuple[KeyPath, Obj]]:
    for group_index, group in enumerate(_groups(spec)):
        for index, flavor in enumerate(group.get("flavors") or ()):
            yield ("resourceGroups", group_index, "flavors", index), flavor


def _quotas(spec: Obj) -> Iterator[tuple[KeyPath, Obj]]:
    for path, flavor in _flavors(spec):
        for index, quota in enumerate(flavor.get("resources") or ()):
            yield (*path, "resources", index), quota


def flavors_match_their_group(group: Obj, version: Version) -> Iterator[Problem]:
    listed = [[quota.get("name") for quota in flavor.get("resources") or ()] for flavor in group.get("flavors") or ()]
    covered = group.get("coveredResources") or next(iter(listed), [])
    for index, names in enumerate(listed):
        if not names or not covered or names == covered or None in (*names, *covered):
            continue
        path = ("flavors", index, "resources")
        if sorted(names) == sorted(covered):
            remedy = f"List them as {', '.join(covered)}."
            yield Problem(path, "is not in the order of `coveredResources`", remedy)
        else:
            yield Problem(
                path,
                f"lists {listing(names)}, but its group covers {listing(covered)}",
                "Give every flavor of a group all of its resources (with a quota of 0 where it has none), "
                "or move this flavor to a group of its own.",
            )


def groups_are_disjoint(spec: Obj, version: Version) -> Iterator[Problem]:
    resources: set[str] = set()
    flavors: set[str] = set()
    for group_index, group in enumerate(_groups(spec)):
        for index, resource in enumerate(group.get("coveredResources") or ()):
            if resource in resources:
                path = ("resourceGroups", group_index, "coveredResources", index)
                yield Problem(path, f"covers {resource} a second time", "Keep each resource in one group.")
        names = [flavor.get("name") for flavor in group.get("flavors") or ()]
        for index, name in enumerate(names):
            if name in flavors:
                path = ("resourceGroups", group_index, "flavors", index)
                remedy = "Keep each flavor in one group: join the groups, or make a second flavor."
                yield Problem(path, f"uses the flavor {name} in a second group", remedy)
        resources.update(filter(None, group.get("coveredResources") or ()))
        flavors.update(filter(None, names))


def amounts_make_sense(spec: Obj, version: Version) -> Iterator[Problem]:
    for path, quota in _quotas(spec):
        for key in ("nominalQuota", *_LIMITS):
            if (text := quota.get(key)) and (text[0] == "-" or text[-1] == "m"):
                yield from amount_problems(quota.get("name") or "", text, (*path, key))


def limits_need(parent: str, former: str) -> Rule:
    """`parent` is the field that names the cohort, and `former` is what an older API calls it."""

    def rule(spec: Obj, version: Version) -> Iterator[Problem]:
        if parent in spec or former in spec:
            return
        for path, quota in _quotas(spec):
            for key in _LIMITS:
                if key in quota:
                    remedy = f"Set `{parent}`, or remove the limit."
                    yield Problem((*path, key), "is set, but there is no cohort to share with", remedy)

    return rule


def lends_what_it_has(spec: Obj, version: Version) -> Iterator[Problem]:
    for path, quota in _quotas(spec):
        lent, nominal = quota.get("lendingLimit"), quota.get("nominalQuota")
        if lent and nominal and value_of(lent) > value_of(nominal) >= 0:
            cause = f"is {lent}, which is more than the `nominalQuota` of {nominal}"
            yield Problem((*path, "lendingLimit"), cause, "Lower it, or remove it to lend everything.")


def totals_are_bounded(spec: Obj, version: Version) -> Iterator[Problem]:
    groups = _groups(spec)
    for key, what in (("flavors", "flavors"), ("coveredResources", "resources")):
        total = sum(len(group.get(key) or ()) for group in groups)
        if total > 256 and features_of(version).larger_resource_groups:
            yield from count_problems(total, 256, version, ("resourceGroups",), f"{what} in all")
    for index, group in enumerate(groups):
        pairs = sum(len(flavor.get("resources") or ()) for flavor in group.get("flavors") or ())
        if pairs > 512:
            yield from count_problems(pairs, 512, version, ("resourceGroups", index), "pairs of flavor and resource")


def _own_flavor(spec: Obj, name: str | None, path: KeyPath) -> Iterator[Problem]:
    own = [flavor.get("name") for _path, flavor in _flavors(spec)]
    if name and name not in own and None not in own:
        meant = nearest(name, filter(None, own))
        remedy = f"Use {meant}." if meant else "Name one of the queue's flavors, or give it quota in this one."
        yield Problem(path, f"is {quoted(name)}, in which this queue has no quota", remedy)


def checks_are_consistent(spec: Obj, version: Version) -> Iterator[Problem]:
    if spec.get("admissionChecks") and spec.get("admissionChecksStrategy") is not None:
        yield Problem(("admissionChecks",), "is set together with `admissionChecksStrategy`", "Keep one of the two.")
    if features_of(version).on_flavors_is_validated:
        for check_index, check in enumerate(dig(spec, "admissionChecksStrategy", "admissionChecks") or ()):
            for index, name in enumerate(check.get("onFlavors") or ()):
                path = ("admissionChecksStrategy", "admissionChecks", check_index, "onFlavors", index)
                yield from _own_flavor(spec, name, path)


def concurrent_admission_fits(spec: Obj, version: Version) -> Iterator[Problem]:
    migration = dig(spec, "concurrentAdmissionPolicy", "migration")
    if not migration:
        return
    path, groups = ("concurrentAdmissionPolicy",), _groups(spec)
    if len(groups) != 1 or len(groups[0].get("flavors") or ()) > 16:
        yield Problem(
            path, "needs exactly one resource group, of at most 16 flavors", "Remove it, or change the quota."
        )
    if spec.get("queueingStrategy") == "StrictFIFO":
        yield Problem(path, "cannot be used with StrictFIFO", "Remove it, or use BestEffortFIFO.")
    constraints = (*path, "migration", "constraints")
    if "constraints" in migration and migration.get("mode") == "RetainFirstAdmission":
        yield Problem(constraints, "needs the mode TryPreferredFlavors", "Remove it, or change `mode`.")
    last = "lastAcceptableFlavorName"
    yield from _own_flavor(spec, dig(migration, "constraints", last), (*constraints, last))


def borrowing_preemption_needs_reclaim(preemption: Obj, version: Version) -> Iterator[Problem]:
    borrows = dig(preemption, "borrowWithinCohort", "policy") == "LowerPriority"
    if borrows and preemption.get("reclaimWithinCohort", "Never") == "Never":
        remedy = "Set `reclaimWithinCohort` to LowerPriority or Any."
        yield Problem(("borrowWithinCohort",), "is on while `reclaimWithinCohort` is Never", remedy)


def preference_needs_a_full_search(fungibility: Obj, version: Version) -> Iterator[Problem]:
    searches = (fungibility.get("whenCanBorrow", "MayStopSearch"), fungibility.get("whenCanPreempt"))
    if "preference" in fungibility and set(searches) - {"TryNextFlavor", None}:
        remedy = "Set both `whenCanBorrow` and `whenCanPreempt` to TryNextFlavor, or remove it."
        yield Problem(("preference",), "is set, but the search may stop at the first flavor", remedy)


def weight_is_usable(fair_sharing: Obj, version: Version) -> Iterator[Problem]:
    weight = value_of(fair_sharing.get("weight") or 0)
    if weight < 0 or (features_of(version).weight_has_a_floor and weight == Fraction(1, 10**9)):
        yield Problem(("weight",), f"is {fair_sharing['weight']}", "Use 0, or a number above 1n.")


def values_suit_the_operator(requirement: Obj, version: Version) -> Iterator[Problem]:
    operator = requirement.get("operator")
    if operator in ("In", "NotIn") and "values" not in requirement:
        yield Problem(("values",), f"is empty, and {operator} needs some", "Give at least one value.")
    if operator in ("Exists", "DoesNotExist") and requirement.get("values"):
        yield Problem(("values",), f"is set, and {operator} takes none", "Remove it, or use In or NotIn.")


def toleration_is_consistent(toleration: Obj, version: Version) -> Iterator[Problem]:
    operator = toleration.get("operator", "Equal")
    if operator == "Equal" and "key" not in toleration:
        yield Problem(("key",), "is missing", "Add it, or tolerate every taint with the `operator` Exists.")
    if operator == "Exists" and toleration.get("value"):
        yield Problem(("value",), "is set, and Exists takes none", "Remove it, or use the `operator` Equal.")
    if "tolerationSeconds" in toleration and toleration.get("effect", "") not in ("NoExecute", None):
        yield Problem(("tolerationSeconds",), "needs the `effect` NoExecute", "Remove it, or change the effect.")


def flavor_is_consistent(spec: Obj, version: Version) -> Iterator[Problem]:
    if "topologyName" in spec and "nodeLabels" not in spec:
        yield Problem(("topologyName",), "needs at least one node label", "Add `nodeLabels`.")
    taints = [(taint.get("key"), taint.get("effect")) for taint in spec.get("nodeTaints") or ()]
    seen = set()
    for index, taint in enumerate(taints):
        if all(taint) and taint in seen:
            yield Problem(("nodeTaints", index), "repeats the key and effect of another taint", "Keep one.")
        seen.add(taint)


def hostname_is_the_last_level(spec: Obj, version: Version) -> Iterator[Problem]:
    for index, level in enumerate((spec.get("levels") or [])[:-1]):
        if level.get("nodeLabel") == HOSTNAME_LABEL:
            yield Problem(("levels", index), f"is {HOSTNAME_LABEL}, which must be the lowest level", "Move it last.")


def has_one_source(source: Obj, version: Version) -> Iterator[Problem]:
    if ("kubeConfig" in source) == ("clusterProfileRef" in source):
        yield Problem((), "needs exactly one of `kubeConfig` and `clusterProfileRef`", "Give one of them.")


def service_account_is_well_named(subject: Obj, version: Version) -> Iterator[Problem]:
    if subject.get("kind") != "ServiceAccount":
        return
    if subject.get("apiGroup"):
        yield Problem(("apiGroup",), "is set for a ServiceAccount", "Remove it.")
    if subject.get("name") and not DNS_SUBDOMAIN.matches(subject["name"]):
        yield Problem(("name",), f"is {quoted(subject['name'])}, which no ServiceAccount can be called", NAME.syntax)
