"""The parts of an installation in a plan: operators, settings, nodes, add-ons and OpenShift AI."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._k8s.change import Change, with_fields
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import OLM_GROUP, Obj, dig, namespace_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import controller_in
from ...module_utils._migration.outlook import STEP, Outlook
from ...module_utils._openshift_ai.changes import AiState, ai_changes
from ...module_utils._openshift_ai.options import desired_ai
from ...module_utils._openshift_ai.queues import Queues
from ...module_utils._parts.steps import QUEUES, STEPS, change_of, steps_from
from ...module_utils._write.results import summary_of
from .._inputs.snapshots import parse_snapshot
from .._plan.assessment import Request
from .._plan.plan import Plan, make_plan
from .._plan.world import Uninstalled
from .base import ActionError, ClusterAction
from .migrating import with_migration

_WITHOUT_QUEUES: Obj = {"layout": None, "manifests": [], "prune": False, "what_if": [], "guards": []}
_RESTARTING = (STEP, "operator", "release", "settings")


@dataclass
class Parts:
    """What the module plan_info says of them."""

    answers: dict[str, Obj] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    scheduler: Obj = field(default_factory=dict)
    openshift_ai: Obj | None = None
    uninstalled: Obj | None = None
    migration: Outlook | None = None
    lost_csv: str = ""
    warnings: list[str] = field(default_factory=list)
    given: Obj = field(default_factory=dict)  # the option _parts
    # A role alone may run with an account that has only its rights, or to mend a Kueue whose API is down.
    plans_queues: bool = True

    @property
    def needs_gate(self) -> bool:
        return self.plans_queues or bool(self.pending)

    def options_under(self, options: Obj) -> Obj:
        """The options of quota_plan, with the settings and the nodes as these parts leave them."""
        return options | {
            **({} if _has_queues(options) else _WITHOUT_QUEUES),
            "scheduler": (options.get("scheduler") or {}) | self.scheduler,
            "upcoming": [*(options.get("upcoming") or ()), *self.answers.get("nodes", {}).get("upcoming", ())],
        }

    def plan(self, request: Request) -> Plan:
        """Raises ClusterError where OpenShift AI's options do not fit the queues."""
        restarts = any(change.step in _RESTARTING for change in self.changes)
        goal = _less_waiting(self.given) or None
        request = replace(request, installation_goal=goal, restarts=restarts, needs_sight=self.plans_queues)
        if self.uninstalled:
            request = replace(request, uninstalled=Uninstalled(**self.uninstalled))
        own = self.changes
        if self.migration:
            request, own = with_migration(request, self.migration, own)

        def planned(of_ai: list[Change], findings: Sequence[Finding] = ()) -> Plan:
            changes = [*own, *(with_fields(change, "openshift-ai") for change in of_ai)]
            changes.sort(key=lambda change: list(STEPS).index(change.step))
            return make_plan(replace(request, installation_changes=changes, findings=[*request.findings, *findings]))

        plan = self._with_openshift_ai(planned, self.openshift_ai) if self.openshift_ai else planned([])
        if self.uninstalled:  # the model does not play a removal, so these would show the queues as staying
            plan.data.update(quota=[], cohorts=[], capacity=[])
        answers = self.answers.values()
        plan.data["notes"] = [line for one in answers for line in (*one.get("summary", ()), *one.get("notes", ()))]
        return plan

    def steps(self, has_queues_to_apply: bool) -> list[str]:
        """Those that have something to write or to wait for, in their order."""
        return [step for step in STEPS if step in self.pending or (step == QUEUES and has_queues_to_apply)]

    def _with_openshift_ai(self, planned: Callable[[list[Change], list[Finding]], Plan], read: Obj) -> Plan:
        """Its changes depend on those of the queues, and are simulated with them."""
        state = AiState(**read["state"] | {"queues": Queues(**read["state"]["queues"])})
        last = first = ai_changes(desired_ai(read["options"] | {"check_queues": False}), state)
        plan = planned(first.changes, first.findings)
        if plan.data["verdict"]["status"] != "invalid" or _is_only_stale(plan):
            last = ai_changes(desired_ai(read["options"] | {"queue_plan": plan.data}), state)
        # Approvals of release 1.0 are a hash of these lines, and it wrote nothing for the teams' projects.
        self.answers["openshift_ai"] |= summary_of(last.asked_for) | {"notes": last.notes}
        self.warnings += last.warnings
        self.pending += ["openshift-ai"] if last.changes else []
        # They opt in once the operator has seen its settings, which takes a wait and so a gate of its own.
        self.pending += ["projects"] if "openshift-ai" in self.pending and read["options"]["projects"] else []
        is_same = (last.changes, last.findings) == (first.changes, first.findings)
        return plan if is_same else planned(last.changes, last.findings)


def read_parts(action: ClusterAction, options: Obj) -> tuple[Parts, Snapshot, list[Finding]]:
    """One module call reads the cluster for all the parts and for the snapshot."""
    if not options["_parts"]:
        return Parts(), *action.read_snapshot(options["snapshot"])
    if refusals := [part["refusal"] for part in options["_parts"].values() if "refusal" in part]:
        raise ActionError("\n".join([*refusals, "Nothing was written by this task."]))
    is_live = options["snapshot"] is None
    # Every plan of site.yml must see what its first had to, also once the queues are written.
    plans_queues = options["_step"] is None or bool(dig(options["_first_plan"], "plans_queues"))
    result = action.read(
        "plan_info", parts=options["_parts"], step=options["_step"], plans_queues=is_live and plans_queues
    )
    told = json.loads(result["previews"])
    told["changes"] = list(map(change_of, told["changes"]))
    told["migration"] = told["migration"] and Outlook(**told["migration"])
    parts = Parts(**told, given=options["_parts"], plans_queues=plans_queues)
    if options["_step"] is None and not (options["layout"] or options["manifests"]):
        parts.answers[QUEUES] = {"notes": ["No queues were asked for. Give kueue_layout or kueue_manifests for some."]}
    if not is_live:
        return parts, *action.read_snapshot(options["snapshot"])
    snapshot = parse_snapshot(str.__str__(result.pop("snapshot"))) if parts.needs_gate else Snapshot()
    if parts.lost_csv:  # nothing else states the version of the Kueue that runs on
        csv = {"apiVersion": f"{OLM_GROUP}/v1alpha1", "kind": "ClusterServiceVersion"}
        controller = controller_in(snapshot)
        places = [{"name": parts.lost_csv, "namespace": namespace_of(controller)}] if controller else []
        snapshot = snapshot.changed(put=[csv | {"metadata": place} for place in places])
    return parts, parts.migration.as_before(snapshot) if parts.migration else snapshot, []


def _has_queues(options: Obj) -> bool:
    return QUEUES in steps_from(options.get("_step"))


def _is_only_stale(plan: Plan) -> bool:
    return {finding.code for finding in plan.obstacles(applying=False)} == {"stale-approval"}


def _less_waiting(parts: Obj) -> Obj:
    """How long a run waits is no part of what is approved."""
    return {
        name: part | {"options": {key: one for key, one in part["options"].items() if not key.startswith("wait")}}
        for name, part in parts.items()
    }
