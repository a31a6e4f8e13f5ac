"""What holds for every plan."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.impact import left_alone
from plugins.plugin_utils._plan.plan import make_plan
from plugins.plugin_utils._plan.rehearsal import world_of
from tests.unit.plugin_utils._plan.planning import owned, plan_of, queue, running, said, site, waiting

NAMES = "abc"
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

specs = st.fixed_dictionaries(
    {
        "cpu": st.integers(0, 6),
        "cohort": st.sampled_from(["all", "all", None]),
        "preemption": st.sampled_from(
            [
                {},
                {"reclaimWithinCohort": "Any"},
                {"reclaimWithinCohort": "LowerPriority", "withinClusterQueue": "LowerPriority"},
                {"reclaimWithinCohort": "Any", "borrowWithinCohort": {"policy": "LowerPriority"}},
            ]
        ),
    }
)
policies = st.sampled_from(["Classical", "FairSharing"])


@st.composite
def changes_of_busy_clusters(draw):
    """A snapshot that Kueue could have reached, and other queues for it."""
    before = {name: draw(specs) for name in NAMES}
    after = {name: draw(st.one_of(st.just(spec), specs)) for name, spec in before.items()}
    old, new = (site(*(queue(name, **spec) for name, spec in side.items())) for side in (before, after))
    scheduler = {"preemption_policy": draw(policies)}
    asks = draw(st.lists(st.tuples(st.sampled_from(NAMES), st.integers(1, 4), st.integers(0, 2)), max_size=8))
    jobs = [waiting(f"w{number}", *ask) for number, ask in enumerate(asks)]
    states = plan_of([], [*old, *jobs], scheduler=scheduler).data["impact"]["workloads"]
    work = [
        running(f"w{number}", to, cpu, priority=priority)
        if states[f"Workload/lab/w{number}"]["state"] == "admitted"
        else jobs[number]
        for number, (to, cpu, priority) in enumerate(asks)
    ]
    return [*owned(*old), *work], new, scheduler


@seeded
@given(changes_of_busy_clusters(), st.randoms(use_true_random=False))
def test_a_plan_is_the_same_bytes_in_any_order_of_input_and_leaves_its_snapshot_alone(case, random):
    cluster, manifests, scheduler = case
    snapshot, findings = load_snapshot(cluster, Files())
    untouched = copy.deepcopy(snapshot)
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    request = request_of(options | {"manifests": manifests, "scheduler": scheduler}, snapshot, findings, Files())
    first = make_plan(request).data
    assert json.dumps(make_plan(request).data) == json.dumps(first)
    assert snapshot == untouched

    shuffled = plan_of(
        random.sample(cluster, len(cluster)), random.sample(manifests, len(manifests)), scheduler=scheduler
    ).data
    for plan in (first, shuffled):
        for finding in (*plan["findings"], *plan["impact"]["findings"]):
            finding.pop("place", None)
    assert json.dumps(shuffled) == json.dumps(first)


@seeded
@given(changes_of_busy_clusters())
def test_planning_what_is_there_has_no_change_and_nothing_that_blocks(case):
    cluster, _, scheduler = case
    plan = plan_of(cluster, [obj for obj in cluster if obj["kind"] != "Workload"], scheduler=scheduler)
    assert (plan.changes, plan.obstacles(applying=True)) == ([], [])


@settings(seeded, max_examples=250)
@given(changes_of_busy_clusters())
def test_after_a_plan_without_risks_no_submission_evicts_work_that_none_could_evict_before(case):
    cluster, manifests, scheduler = case
    probes = [
        {"name": f"{name}{cpu}", "steps": [{"submit": waiting("probe", name, cpu, priority=9)}]}
        for name in NAMES
        for cpu in (1, 3, 6)
    ]
    plan = plan_of(cluster, manifests, scheduler=scheduler, what_if=probes)
    if said(plan, "risk"):
        return
    snapshot, _ = load_snapshot(cluster, Files())
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | {"scheduler": scheduler}
    before = left_alone(world_of(snapshot, request_of(options, snapshot, [], Files()).installation))
    protected = {key for key, one in before.workloads.items() if one.admission} - before.exposures.keys()
    by_probes = {
        eviction["victim"]
        for scenario in plan.data["what_if"]
        for eviction in scenario["steps"][0]["evictions"]
        if eviction["preemptor"] == "Workload/lab/probe"
    }
    assert protected.isdisjoint(by_probes | {eviction["victim"] for eviction in plan.data["impact"]["evictions"]})
