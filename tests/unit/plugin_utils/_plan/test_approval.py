"""What a digest lets through."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._k8s.change import Change, delete, edit, of_manifests, with_fields
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._action.runs import is_news
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan
from plugins.plugin_utils._plan.world import Uninstalled
from plugins.plugin_utils._report.plan.html import render_html
from plugins.plugin_utils._report.plan.markdown import render_markdown
from plugins.plugin_utils._report.plan.text import render_text
from tests.sandbox.objects import kueue_resource, node
from tests.unit.plugin_utils._plan.clusters import batch_job, cluster, of, pod
from tests.unit.plugin_utils._plan.planning import (
    finding,
    flavor,
    job,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

FAULT = Path(__file__).parents[3] / "faults" / "approval"
GPU = "nvidia.com/gpu"
NEW_YEAR = 1_767_225_600  # when the helpers' workloads start
DAY = 86_400


def is_stale(plan):
    return "stale-approval:approved_digest" in said(plan, "error")


def planned(snapshot, manifests=(), digest=None, options=None, **fields):
    """With fields of the request that no option sets."""
    given = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    given |= {"manifests": list(manifests), "apply": True, "approved_digest": digest, **(options or {})}
    return make_plan(replace(request_of(given, *load_snapshot(list(snapshot), Files()), Files()), **fields))


def test_an_approval_of_one_eviction_passes_when_that_has_gone_and_not_when_there_are_seven():
    allow = yaml.safe_load((FAULT / "vars.yml").read_text())["kueue_allow"]

    def plan(moment, **options):
        return plan_of(
            [str(FAULT / f"snapshot-{moment}.json")], layout=str(FAULT / "layout.yml"), allow=allow, **options
        )

    approved = {"apply": True, "approved_digest": plan("at-approval").data["digest"]}
    plans = [plan(moment, **approved) for moment in ("at-approval", "harm-gone", "harm-grown")]
    assert [len(one.data["impact"]["evictions"]) for one in plans] == [1, 0, 7]
    assert [[each.code for each in one.obstacles(True)] for one in plans] == [[], [], ["stale-approval"]]
    assert (
        "more harm than was approved: evicts-running-work:ClusterQueue/a-cq"
        in finding(plans[2], "stale-approval").message
    )


def victim(name, gpus, since):
    workload = running(name, "a", requests={GPU: gpus})
    for condition in workload["status"]["conditions"]:
        condition["lastTransitionTime"] = f"2026-01-{since:02}T00:00:00Z"
    return workload


@pytest.mark.parametrize(
    ("resource", "gpus"), [("nvidia.com/mig-3g.40gb", 4), ("nvidia.com/gpu.shared", 4), ("nvidia.com/gpumem", 0)]
)
def test_a_slice_counts_as_a_gpu_and_memory_does_not(resource, gpus):
    quota = {"plain": {resource: 8}}
    snapshot = [*owned(*site(queue("a", quota=quota))), running("one", "a", requests={resource: 4})]
    plan = planned(snapshot, site(queue("a", quota=quota, stopPolicy="HoldAndDrain")))
    assert plan.data["harm"]["a"]["gpus"] == gpus


def drain(*work, digest=None, day=10):
    quota = {"plain": {GPU: 16}}
    snapshot, stopped = (
        [*owned(*site(queue("a", quota=quota))), *work],
        queue("a", quota=quota, stopPolicy="HoldAndDrain"),
    )
    return planned(snapshot, site(stopped), digest, now=NEW_YEAR + (day - 1) * DAY)


def test_evictions_carry_their_gpus_and_gpu_hours_and_the_plan_sums_them():
    plan = drain(victim("one", 4, since=9), victim("two", 2, since=8)).data
    losses = {one["victim"]: (one["gpus"], one["gpu_hours"]) for one in plan["impact"]["evictions"]}
    assert losses == {"Workload/lab/one": (4, 96), "Workload/lab/two": (2, 96)}
    assert plan["harm"] == {"a": {"evictions": 2, "gpus": 6, "gpu_hours": 192}}
    assert "losing 4 GPUs and 96.0 GPU-hours" in " ".join(render_text(plan, lambda text, role: text).split())


def test_work_whose_admission_has_no_time_has_no_gpu_hours():
    (eviction,) = drain(job("train", "a", {GPU: 4})).data["impact"]["evictions"]
    assert (eviction["gpus"], eviction["gpu_hours"]) == (4, 0)


@pytest.mark.parametrize(
    ("work", "day", "stale"),
    [
        ([("one", 4, 9)], 10, False),
        ([("one", 4, 9)], 20, False),  # its GPU-hours have grown only with the time
        ([("other", 4, 9)], 10, False),
        ([("smaller", 2, 8)], 10, False),
        ([("older", 4, 2)], 10, True),
        ([("larger", 5, 10)], 10, True),
        ([("two", 1, 10), ("small", 1, 10)], 10, True),
    ],
)
def test_harm_is_measured_in_workloads_gpus_and_gpu_hours(work, day, stale):
    digest = drain(victim("one", 4, since=9)).data["digest"]
    assert is_stale(drain(*(victim(*each) for each in work), digest=digest, day=day)) == stale


def test_the_digest_does_not_change_with_the_time():
    work = [victim("one", 4, since=9), victim("two", 3, since=2)]
    assert drain(*work, day=10).data["digest"] == drain(*work, day=11).data["digest"]


BEFORE = site(queue("a", 8, "all"), queue("b", 8, "all"), queue("old", 1))
AFTER = site(queue("a", 4, "all"), queue("b", 12, "all"), queue("new", 1))


def after_writes(count):
    plan, objects = plan_of(owned(*BEFORE), AFTER, prune=True), owned(*BEFORE)
    for write in plan.writes[:count]:
        written = write["object"]
        objects = [
            one
            for one in objects
            if (one["kind"], one["metadata"]["name"]) != (written["kind"], written["metadata"]["name"])
        ]
        objects += [written] if write["action"] != "delete" else []
    return plan, objects


def resumed(objects, manifests=AFTER, **options):
    digest = after_writes(0)[0].data["digest"]
    return plan_of(objects, manifests, **{"prune": True, "apply": True, "approved_digest": digest} | options)


@pytest.mark.parametrize("count", range(7))
def test_an_apply_can_be_finished_after_any_write(count):
    plan, objects = after_writes(count)
    rest = resumed(objects)
    assert (len(plan.writes), len(rest.writes), rest.obstacles(True)) == (6, 6 - count, [])


def without(objects, kind, name):
    return [one for one in objects if (one["kind"], one["metadata"]["name"]) != (kind, name)]


@pytest.mark.parametrize(
    "since",
    [
        lambda: resumed([*without(after_writes(1)[1], "ClusterQueue", "a"), *owned(queue("a", 9, "all"))]),
        lambda: resumed([*after_writes(1)[1], *owned(queue("others", 1))]),
        lambda: resumed(without(after_writes(0)[1], "LocalQueue", "a")),
        lambda: resumed(after_writes(1)[1], site(queue("a", 4, "all"), queue("b", 8, "all"), queue("new", 1))),
        lambda: resumed(after_writes(1)[1], prune=False),
        lambda: resumed(after_writes(1)[1], seen={"cluster_id": "another"}),
    ],
    ids=["edited", "more-to-delete", "more-to-create", "half-of-the-input", "no-prune", "other-cluster"],
)
def test_no_other_write_passes_for_the_rest_of_an_apply(since):
    assert "It differs in the queues" in finding(since(), "stale-approval").message


def test_a_digest_that_was_cut_short_or_edited_approves_nothing():
    digest = drain(victim("one", 4, since=9)).data["digest"]
    cut = [digest[:length] for length in (10, 71, 80, len(digest) - 2, len(digest) - 1)]
    assert all(is_stale(drain(victim("one", 4, since=9), digest=one)) for one in [*cut, f"{digest}x"])


def settings(**spec):
    return [with_fields(change, "settings") for change in edit(kueue_resource(), {"spec": spec})]


def taints(name, *keys, had=()):
    before = node(name, taints=[{"key": key} for key in had])
    return [with_fields(one, "nodes") for one in edit(before, {"spec": {"taints": [{"key": key} for key in keys]}})]


def viz(image):
    return of_manifests([Change.create(thing("Deployment", "viz", "viz", api="apps/v1", spec={"image": image}))], "viz")


APPROVED = [*settings(logLevel="Debug"), *taints("one", "gpu"), *taints("two", "gpu"), *viz("a")]


@pytest.mark.parametrize(
    ("changes", "goal", "stale"),
    [
        (APPROVED, "other options with the same effect", False),
        (APPROVED[2:], "goal", False),
        (taints("two", "not-ready", "gpu", had=["not-ready"]), "goal", False),
        (APPROVED[2:], "other", True),
        ([*settings(operatorLogLevel="Debug"), *APPROVED[1:]], "goal", True),
        ([*APPROVED, *taints("three", "gpu")], "goal", True),
        (taints("two", "gpu", had=["other"]), "goal", True),
        ([*APPROVED[:-1], *viz("b")], "goal", True),
    ],
)
def test_the_writes_of_an_installation_are_approved_by_their_data(changes, goal, stale):
    digest = planned([], installation_changes=APPROVED, installation_goal="goal").data["digest"]
    assert is_stale(planned([], digest=digest, installation_changes=changes, installation_goal=goal)) == stale


def test_a_digest_of_the_queues_alone_lets_an_installation_through_with_a_warning():
    digest = planned([], AFTER).data["digest"]
    plan = planned([], AFTER, digest, installation_changes=APPROVED, installation_goal="goal")
    assert (plan.obstacles(True), finding(plan, "partial-approval").severity) == ([], "warning")


def test_a_digest_of_release_1_0_is_accepted_with_a_warning_that_it_bounds_no_harm():
    released = drain(victim("one", 4, since=9)).released_digests[0]
    plan = drain(victim("one", 4, since=9), digest=released)
    assert (is_stale(plan), "not how much" in finding(plan, "partial-approval").message) == (False, True)


@pytest.mark.parametrize("fits", [True, False])
def test_a_digest_of_release_1_0_never_lets_an_installation_through_in_silence(fits):
    digest = planned([]).released_digests[0] if fits else f"sha256:{'0' * 64}"
    plan = planned([], digest=digest, installation_changes=viz("a"), installation_goal="goal")
    assert (is_stale(plan), "add-ons" in finding(plan, "partial-approval").message) == (False, True)


def uninstall(digest=None, jobs=()):
    changes = [with_fields(change, "uninstall") for change in delete(kueue_resource())]
    uninstalled = Uninstalled(jobs=dict.fromkeys(jobs, ()), stranded=[], unseen=[])
    return planned([], digest=digest, installation_changes=changes, installation_goal="goal", uninstalled=uninstalled)


def test_a_digest_that_has_lost_its_amounts_approves_no_harm():
    jobs = ["Job/lab/train"]
    digest = uninstall(jobs=jobs).data["digest"]
    assert [is_stale(uninstall(one, jobs)) for one in (digest, digest[:71])] == [False, True]


def test_a_digest_of_the_queues_approves_no_uninstall():
    digests = (uninstall().data["digest"], planned([], AFTER).data["digest"])
    assert [is_stale(uninstall(digest)) for digest in digests] == [False, True]


def test_a_later_plan_is_shown_if_it_has_a_write_that_the_first_did_not_list():
    def is_shown(first, objects, **fields):
        later = planned(objects, AFTER, options={"prune": True}, **fields)
        return is_news(later, [], {"_first_plan": {"digest": first.data["digest"]}})

    first = planned(owned(*BEFORE), AFTER, options={"prune": True}, installation_changes=APPROVED, installation_goal=1)
    assert not is_shown(first, after_writes(2)[1], installation_changes=APPROVED[2:], installation_goal=1)
    assert is_shown(first, owned(*BEFORE, queue("others", 1)), installation_goal=1)
    assert is_shown(first, owned(*AFTER), installation_changes=taints("three", "gpu"), installation_goal=1)


def test_every_report_has_a_long_digest_whole_and_lists_the_installation():
    many = [change for number in range(600) for change in taints(f"gpu-{number}", "gpu")]
    plan = json.loads(json.dumps(planned([], installation_changes=[*APPROVED, *many]).data))
    assert len(plan["digest"]) > 2_000
    for report in (render_text(plan, lambda text, role: text), render_markdown(plan), render_html(plan)):
        assert [words in report for words in (plan["digest"], "Kueue/cluster", "spec.logLevel")] == [True] * 3


def test_a_digest_of_release_1_0_that_was_left_in_an_inventory_does_not_stop_a_harmless_upgrade():
    upgrade = {"installation_changes": APPROVED, "installation_goal": "goal", "needs_sight": False}
    older = replace(Installation(), version=(0, 14))
    plan = planned([], digest=f"sha256:{'0' * 64}", installation=older, **upgrade)
    assert (plan.obstacles(True), finding(plan, "partial-approval").severity) == ([], "warning")


@pytest.mark.parametrize("tolerated", [False, True])
def test_the_digest_covers_the_gate_of_the_taints_when_the_queues_have_admitted_a_job(tolerated):
    taint = {"key": "gpu", "effect": "NoSchedule"}
    tainting = [with_fields(one, "nodes") for one in edit(node("one", gpus=8), {"spec": {"taints": [taint]}})]
    options = {"upcoming": [{"kind": "Node", "metadata": {"name": "one"}, "spec": {"taints": [taint]}}]}
    flavors = [flavor(tolerations=[{"key": "gpu", "operator": "Exists"}] * tolerated)]

    def queues(gpus):
        return [*without(site(queue("a", quota={"plain": {GPU: gpus}})), "ResourceFlavor", "plain"), *flavors]

    def plan(gpus, work, digest=None):
        snapshot = [node("one", gpus=8), *owned(*queues(gpus)), work("train", "a", requests={GPU: 2})]
        return planned(snapshot, queues(4), digest, options, installation_changes=tainting, installation_goal="goal")

    first = plan(0, waiting)
    assert ("strands-running-work:Namespace/lab" in said(first, "risk")) != tolerated
    assert not is_stale(plan(4, running, first.data["digest"]))


@pytest.mark.parametrize(("value", "evicted"), [(1000, [("Job/lab/usual",)]), (-1, [])])
def test_the_first_plan_names_work_that_new_settings_admit_and_the_queues_then_evict(value, evicted):
    queues = site(queue("a", 2, preemption={"withinClusterQueue": "LowerPriority"}))
    work = [batch_job("usual", "a", 2), batch_job("special", "a", 2, priority_class="new")]
    plan = planned(
        cluster(*queues, *work, frameworks=["Pod"]),
        [thing("WorkloadPriorityClass", "new", value=value)],
        options={"scheduler": {"frameworks": ["Pod", "BatchJob"]}},
        installation_changes=settings(integrations={"frameworks": ["Pod", "BatchJob"]}),
    )
    assert [one.workloads for one in plan.findings if one.code == "evicts-running-work"] == evicted


def across_the_settings(before, between, manifests, later=(), **options):
    """The first plan of a run that turns on BatchJob, and the gate after that step, under the first one's digest."""
    frameworks = ["Pod", "BatchJob"]
    options["scheduler"] = {"frameworks": frameworks}

    def plan(snapshot, digest, changes):
        return planned(snapshot, manifests, digest, options, installation_changes=changes, installation_goal="goal")

    first = plan(
        cluster(*before, frameworks=["Pod"]), None, [*settings(integrations={"frameworks": frameworks}), *later]
    )
    return first, plan(cluster(*between, frameworks=frameworks), first.data["digest"], list(later))


def test_an_approval_covers_work_that_new_settings_queue_and_the_queues_then_strand():
    queues, large = site(queue("a", 4)), batch_job("large", "a", 3, suspend=True)
    made = [of("Job", "first", running("first", "a", 2)), of("Job", "large", waiting("large", "a", 3))]
    before = [*queues, batch_job("first", "a", 2, suspend=True), large]
    first, later = across_the_settings(before, [*queues, *made], [queue("a", 2)])
    assert said(first, "risk") == said(later, "risk") == ["strands-pending-work:ClusterQueue/a"]
    assert not is_stale(later)


@pytest.mark.parametrize("manifests", [[], [queue("a", 8)]])
def test_an_approval_covers_work_that_new_settings_admit_and_a_taint_then_strands(manifests):
    objects, taint = [*site(queue("a", 2)), node("one")], {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}
    started = [of("Job", "train", running("train", "a", 2)), of("Job", "train", pod("train-0", 2, nodeName="one"))]
    _, later = across_the_settings(
        [*objects, batch_job("train", "a", 2, suspend=True)],
        [*objects, *started],
        manifests,
        [with_fields(one, "nodes") for one in edit(node("one"), taint)],
        upcoming=[node("one") | taint],
    )
    assert (said(later, "risk"), is_stale(later)) == (["strands-running-work:Namespace/lab"], False)


def test_the_first_plan_names_work_that_a_first_installation_admits_and_a_taint_then_strands():
    queues, taint = site(queue("a", 2)), {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}
    namespaces = [one for one in queues if one["kind"] == "Namespace"]
    plan = planned(
        cluster(*namespaces, node("one"), batch_job("train", "a", 2, suspend=True), installed=False),
        [one for one in queues if one not in namespaces],
        options={"upcoming": [node("one") | taint]},
        installation_changes=[with_fields(one, "nodes") for one in edit(node("one"), taint)],
    )
    assert "strands-running-work:Namespace/lab" in said(plan, "risk")
