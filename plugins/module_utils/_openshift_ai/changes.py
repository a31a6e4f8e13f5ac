"""The edits that connect OpenShift AI to Kueue."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .._k8s.errors import BadInput
from .._k8s.kinds import MANAGED_LABEL, OWNER_LABEL, PLACEHOLDER_QUEUE, Obj, Ref, dig, name_of, ref_of
from .._k8s.wording import listing, nearest
from .._write.edits import Edit, Outline
from .default_queues import DEFAULT_NAME
from .potential import Reach, reach_in_plan, reach_of
from .profiles import Profile, check_profile, profile_edits
from .queues import QueueEdits, Queues, operator_managed_edits, self_managed_edits


@dataclass(frozen=True)
class AiWish:
    self_managed: bool = True
    default_cluster_queue: str | None = None
    default_local_queue: str | None = None
    existing_default_queue: str = "close_if_idle"
    dashboard: bool = True
    projects: tuple[str, ...] = ()
    profiles: tuple[Profile, ...] = ()
    check_queues: bool = True
    queue_plan: Obj | None = None


@dataclass(frozen=True)
class AiState:
    cluster: Obj  # the DataScienceCluster
    can_opt_out: bool  # whether it has autoCreateQueues
    applications_namespace: str
    dashboard: Obj | None = None
    queues: Queues = field(default_factory=Queues)
    cohorts: list[Obj] = field(default_factory=list)
    priority_classes: list[Obj] = field(default_factory=list)
    namespaces: list[Obj] = field(default_factory=list)
    profile_version: str = ""
    profiles: list[Obj] = field(default_factory=list)

    @property
    def component(self) -> Obj:
        return dig(self.cluster, "spec", "components", "kueue") or {}


@dataclass
class AiOutline(Outline):
    switch: list[Edit] = field(default_factory=list)  # the first of `edits`: what the operator must see before the rest


def outline_ai(wish: AiWish, state: AiState) -> AiOutline:
    if wish.queue_plan:
        state = _after_plan(state, wish.queue_plan)
    component = _component(wish, state)
    queues = _queue_edits(wish, state, component)
    switch = [*queues.before_switch, *Edit.if_needed(state.cluster, {"spec": {"components": {"kueue": component}}})]
    outline = AiOutline(edits=[*switch, *queues.after_switch], warnings=queues.warnings, switch=switch)
    if state.component.get("managementState") == "Managed":
        outline.warnings.append("OpenShift AI's own Kueue is replaced by the Red Hat build of Kueue.")

    namespaces = {name_of(namespace): namespace for namespace in state.namespaces}
    for project in wish.projects:
        if project in namespaces:
            outline.edits += Edit.if_needed(namespaces[project], {"metadata": {"labels": {MANAGED_LABEL: "true"}}})
    live = {ref_of(profile): profile for profile in state.profiles}
    for profile in wish.profiles:
        ref = Ref("HardwareProfile", profile.namespace or state.applications_namespace, profile.name)
        outline.edits += profile_edits(profile, live.get(ref), state.profile_version, ref.namespace)
    _add_dashboard(wish, state, outline)
    if wish.check_queues:
        _check(wish, state, component, outline)
    return outline


def _component(wish: AiWish, state: AiState) -> Obj:
    """The fields of spec.components.kueue to set."""
    fields: Obj = {"managementState": "Unmanaged"}
    if state.can_opt_out:
        fields["autoCreateQueues"] = not wish.self_managed
    names = {"defaultClusterQueueName": wish.default_cluster_queue, "defaultLocalQueueName": wish.default_local_queue}
    for key, name in names.items():
        if not wish.self_managed:
            current = state.component.get(key)
            fields[key] = name or (DEFAULT_NAME if current in (None, PLACEHOLDER_QUEUE) else current)
        elif not state.can_opt_out:
            fields[key] = PLACEHOLDER_QUEUE
    return fields


def _queue_edits(wish: AiWish, state: AiState, component: Obj) -> QueueEdits:
    if wish.self_managed:
        return self_managed_edits(state.queues, state.component, state.can_opt_out, wish.existing_default_queue)
    return operator_managed_edits(state.queues, state.component, component["defaultClusterQueueName"])


def _add_dashboard(wish: AiWish, state: AiState, outline: Outline) -> None:
    if state.dashboard is None:
        if wish.dashboard:
            outline.notes.append(
                f"The dashboard is not deployed in {state.applications_namespace}. Run again once it is, "
                "to turn on its Kueue features."
            )
        return
    if wish.dashboard:
        outline.edits += Edit.if_needed(state.dashboard, {"spec": {"dashboardConfig": {"disableKueue": False}}})
    hidden = dig(state.dashboard, "spec", "dashboardConfig", "disableHardwareProfiles") is not False
    if hidden and state.cluster["apiVersion"].endswith("/v1") and any(profile.present for profile in wish.profiles):
        outline.warnings.append(
            "The dashboard of OpenShift AI 2 hides hardware profiles until spec.dashboardConfig."
            f"disableHardwareProfiles is false in {ref_of(state.dashboard)}."
        )


def _check(wish: AiWish, state: AiState, component: Obj, outline: Outline) -> None:
    known = set(map(name_of, state.namespaces))
    profiles = [profile for profile in wish.profiles if profile.present]
    errors = [
        f"The project {name} does not exist"
        + (f" (did you mean {guess}?)." if (guess := nearest(name, known)) else ".")
        for name in dict.fromkeys((*wish.projects, *(profile.namespace for profile in profiles)))
        if name and name not in known
    ]
    deleted = {ref_of(edit.obj) for edit in outline.edits if edit.action == "delete"}
    local_queues = [
        queue
        for queue in state.queues.local_queues
        if ref_of(queue) not in deleted and name_of(queue) != PLACEHOLDER_QUEUE
    ]
    reach: Reach = (
        reach_in_plan(wish.queue_plan) if wish.queue_plan else reach_of(state.queues.cluster_queues, state.cohorts)
    )
    for profile in profiles:
        if not wish.self_managed and profile.local_queue == component["defaultLocalQueueName"]:
            if component["defaultClusterQueueName"] not in reach:
                outline.notes.append(
                    f"Hardware profile {profile.name} is checked once the operator has made its queue."
                )
                continue
            # The operator is about to make it wherever it is missing.
            coming = _local_queue(profile.namespace or "new projects", profile.local_queue, component)
            found = check_profile(profile, [coming, *local_queues], reach, set(map(name_of, state.priority_classes)))
        else:
            found = check_profile(profile, local_queues, reach, set(map(name_of, state.priority_classes)))
        errors += found[0]
        outline.warnings += found[1]
    if errors:
        raise BadInput(" ".join(errors), "Correct the names or counts, or make the queues and projects first.")
    served = {ref_of(queue).namespace for queue in local_queues}
    if wish.self_managed and (bare := [project for project in wish.projects if project not in served]):
        outline.warnings.append(f"No LocalQueue serves {listing(bare)}, so work queued there waits. Add it to a team.")


def _local_queue(namespace: str, name: str, component: Obj) -> Obj:
    spec = {"clusterQueue": component["defaultClusterQueueName"]}
    return {"kind": "LocalQueue", "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def _after_plan(state: AiState, plan: Obj) -> AiState:
    """The state once the plan is applied, with as much of each planned object as is looked at here."""
    objects = {
        ref_of(obj): obj
        for obj in (
            *state.queues.cluster_queues,
            *state.queues.local_queues,
            *state.priority_classes,
            *state.namespaces,
        )
    }
    for change in plan["changes"]:
        ref = Ref(change["kind"], change["namespace"] or "", change["name"])
        if change["action"] == "delete":
            objects.pop(ref, None)
        elif ref.kind != "Namespace" or ref not in objects:
            fields = {each["path"]: each["after"] for each in change["fields"]}
            target = fields.get("spec.clusterQueue") or dig(objects.get(ref), "spec", "clusterQueue")
            metadata = {"name": ref.name, "namespace": ref.namespace, "labels": {OWNER_LABEL: plan["owner"]}}
            objects[ref] = {"kind": ref.kind, "metadata": metadata, "spec": {"clusterQueue": target}}

    def of_kind(kind: str) -> list[Obj]:
        return [obj for ref, obj in objects.items() if ref.kind == kind]

    queues = replace(state.queues, cluster_queues=of_kind("ClusterQueue"), local_queues=of_kind("LocalQueue"))
    return replace(
        state, queues=queues, priority_classes=of_kind("WorkloadPriorityClass"), namespaces=of_kind("Namespace")
    )
