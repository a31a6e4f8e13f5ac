"""The changes that connect OpenShift AI to Kueue."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .._k8s.change import Change, ChangeSet, edit
from .._k8s.errors import BadInput
from .._k8s.kinds import MANAGED_LABEL, OWNER_LABEL, PLACEHOLDER_QUEUE, Obj, Ref, dig, name_of, ref_of
from .._k8s.wording import did_you_mean, listing
from .default_queues import DEFAULT_NAME
from .kinds import component_of
from .potential import potential_in_plan, potential_of
from .profiles import Profile, check_profile, profile_changes
from .queues import Queues, operator_managed_changes, self_managed_changes


@dataclass(frozen=True)
class DesiredAi:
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
        return component_of(self.cluster)


@dataclass
class AiChanges(ChangeSet):
    # The first of `changes`: what the operator must see before the rest.
    switch: list[Change] = field(default_factory=list)


def ai_changes(desired: DesiredAi, state: AiState) -> AiChanges:
    if desired.queue_plan:
        state = _after_plan(state, desired.queue_plan)
    component = _component(desired, state)
    if desired.self_managed:
        queues = self_managed_changes(state.queues, state.component, state.can_opt_out, desired.existing_default_queue)
    else:
        queues = operator_managed_changes(state.queues, state.component, component["defaultClusterQueueName"])
    switch = [*queues.before_switch, *edit(state.cluster, {"spec": {"components": {"kueue": component}}})]
    planned = AiChanges(changes=[*switch, *queues.after_switch], warnings=queues.warnings, switch=switch)
    if state.component.get("managementState") == "Managed":
        planned.warnings.append("OpenShift AI's own Kueue is replaced by the Red Hat build of Kueue.")

    namespaces = {name_of(namespace): namespace for namespace in state.namespaces}
    for project in desired.projects:
        if project in namespaces:
            planned.changes += edit(namespaces[project], {"metadata": {"labels": {MANAGED_LABEL: "true"}}})
    live = {ref_of(profile): profile for profile in state.profiles}
    for profile in desired.profiles:
        ref = Ref("HardwareProfile", profile.namespace or state.applications_namespace, profile.name)
        planned.changes += profile_changes(profile, live.get(ref), state.profile_version, ref.namespace)
    _add_dashboard(desired, state, planned)
    if desired.check_queues:
        _check(desired, state, component, planned)
    return planned


def _component(desired: DesiredAi, state: AiState) -> Obj:
    """The fields of spec.components.kueue to set."""
    fields: Obj = {"managementState": "Unmanaged"}
    if state.can_opt_out:
        fields["autoCreateQueues"] = not desired.self_managed
    names = {
        "defaultClusterQueueName": desired.default_cluster_queue,
        "defaultLocalQueueName": desired.default_local_queue,
    }
    for key, name in names.items():
        if not desired.self_managed:
            current = state.component.get(key)
            fields[key] = name or (DEFAULT_NAME if current in (None, PLACEHOLDER_QUEUE) else current)
        elif not state.can_opt_out:
            fields[key] = PLACEHOLDER_QUEUE
    return fields


def _add_dashboard(desired: DesiredAi, state: AiState, planned: ChangeSet) -> None:
    if state.dashboard is None:
        if desired.dashboard:
            planned.notes.append(
                f"The dashboard is not deployed in {state.applications_namespace}. Run again once it is, "
                "to turn on its Kueue features."
            )
        return
    if desired.dashboard:
        planned.changes += edit(state.dashboard, {"spec": {"dashboardConfig": {"disableKueue": False}}})
    hidden = dig(state.dashboard, "spec", "dashboardConfig", "disableHardwareProfiles") is not False
    if hidden and state.cluster["apiVersion"].endswith("/v1") and any(profile.present for profile in desired.profiles):
        planned.warnings.append(
            "The dashboard of OpenShift AI 2 hides hardware profiles until spec.dashboardConfig."
            f"disableHardwareProfiles is false in {ref_of(state.dashboard)}."
        )


def _check(desired: DesiredAi, state: AiState, component: Obj, planned: ChangeSet) -> None:
    known = set(map(name_of, state.namespaces))
    profiles = [profile for profile in desired.profiles if profile.present]
    errors = [
        f"The project {name} does not exist{did_you_mean(name, known)}."
        for name in dict.fromkeys((*desired.projects, *(profile.namespace for profile in profiles)))
        if name and name not in known
    ]
    deleted = {ref_of(change.obj) for change in planned.changes if change.action == "delete"}
    local_queues = [
        queue
        for queue in state.queues.local_queues
        if ref_of(queue) not in deleted and name_of(queue) != PLACEHOLDER_QUEUE
    ]
    plan = desired.queue_plan
    potential = potential_in_plan(plan) if plan else potential_of(state.queues.cluster_queues, state.cohorts)
    priority_classes = set(map(name_of, state.priority_classes))
    for profile in profiles:
        coming = []
        if not desired.self_managed and profile.local_queue == component["defaultLocalQueueName"]:
            if component["defaultClusterQueueName"] not in potential:
                planned.notes.append(
                    f"Hardware profile {profile.name} is checked once the operator has made its queue."
                )
                continue
            # The operator is about to make it wherever it is missing.
            coming = [_local_queue(profile.namespace or "new projects", profile.local_queue, component)]
        faults, warnings = check_profile(profile, [*coming, *local_queues], potential, priority_classes)
        errors += faults
        planned.warnings += warnings
    if errors:
        raise BadInput(" ".join(errors), "Correct the names or counts, or make the queues and projects first.")
    served = {ref_of(queue).namespace for queue in local_queues}
    if desired.self_managed and (bare := [project for project in desired.projects if project not in served]):
        planned.warnings.append(f"No LocalQueue serves {listing(bare)}, so work queued there waits. Add it to a team.")


def _local_queue(namespace: str, name: str, component: Obj) -> Obj:
    spec = {"clusterQueue": component["defaultClusterQueueName"]}
    return {"kind": "LocalQueue", "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def _after_plan(state: AiState, plan: Obj) -> AiState:
    """The state once the plan is applied, with as much of each planned object as is looked at here."""
    live = (*state.queues.cluster_queues, *state.queues.local_queues, *state.priority_classes, *state.namespaces)
    objects = {ref_of(obj): obj for obj in live}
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
