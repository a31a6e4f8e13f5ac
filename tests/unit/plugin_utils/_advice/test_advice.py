"""What advice says, case by case."""

import pytest

from plugins.plugin_utils._advice import trials
from plugins.plugin_utils._report.advice import render_html, render_markdown, render_text
from tests.sandbox.objects import node
from tests.unit.plugin_utils._advice.asking import admit, advice_for, guarantee
from tests.unit.plugin_utils._plan.planning import job
from tests.unit.plugin_utils._plan.teams import AT, GPU, Cluster, key, layout, team

THREE = layout(team("a", 8), team("b", 8), team("c", 8))


def full(first=THREE, **options):
    """Every GPU is in use, and c-1 waits for 4. The youngest job is b-1."""
    cluster = Cluster(first, **options)
    for name, gpus in (("c", 8), ("a", 4), ("b", 4), ("a", 4), ("b", 4), ("c", 4)):
        cluster.submit(name, gpus)
    return cluster


def summaries(advice):
    return [option["summary"] for option in advice.data["options"]]


def victims(option):
    return [eviction["victim"] for eviction in option["harm"]["evictions"]]


def test_options_differ_and_come_least_harm_first_each_with_its_plan():
    advice = advice_for(full(), THREE, admit("c-1"))
    first, second, *_ = advice.data["options"]
    assert summaries(advice)[:2] == ["Move 4 GPUs of h100 quota from b to c.", "Move 4 GPUs of h100 quota from a to c."]
    assert (victims(first), victims(second)) == ([key("b-1")], [key("a-1")])
    assert first["harm"]["gpus"] == 4
    assert first["harm"]["gpu_hours"] == full().plan(first["layout"], at=AT).data["harm"]["b-cq"]["gpu_hours"]
    assert (first["allow"], first["wait_for"]) == (["evicts-running-work:ClusterQueue/b-cq"], [key("b-1")])
    assert advice_for(full(), THREE, admit("c-1")).data == advice.data


def test_the_jobs_to_wait_for_do_get_the_goal_admitted():
    cluster = full()
    cluster.finish(*(name.rpartition("/")[2] for name in advice_for(cluster, THREE, admit("c-1")).data["wait_for"]))
    assert ("c-1" in cluster.running(), cluster.evicted) == (True, [])


@pytest.mark.parametrize("protect", [["b"], "b/b-1, b/b-0", {"workloads": ["b/b-1", "b/b-0"]}])
def test_what_is_protected_is_spared(protect):
    options = advice_for(full(), THREE, admit("c-1"), protect=protect).data["options"]
    assert {victim for option in options for victim in victims(option)} == {key("a-1")}


def test_gpus_in_no_quota_go_first_and_idle_quota_before_that_in_use():
    cluster = full(others=[node("gpu-1", gpus=28)])
    assert (
        summaries(advice_for(cluster, THREE, admit("c-1")))[0]
        == "Move 4 GPUs of h100 quota from the GPUs in no quota to c."
    )
    cluster = full()
    cluster.finish("c-1", "a-0")
    assert summaries(advice_for(cluster, THREE, guarantee("c", 12)))[0] == "Move 4 GPUs of h100 quota from a to c."


def test_other_resources_follow_the_gpus():
    first = layout(team("a", 8, cpu=16), team("b", 0, cpu=2))
    cluster = Cluster(first)
    cluster.submit("a", 4, 4, cpu=8)
    cluster.submit("b", 4, cpu=8)
    assert summaries(advice_for(cluster, first, admit("b-0"))) == [
        "Move 4 GPUs of h100 quota from a to b. Move 6 cpu of h100 from a to b."
    ]


def test_a_manifest_is_submitted_after_the_backlog():
    manifest = job("new", "local-queue", {GPU: 4})
    manifest["metadata"]["namespace"] = "c"
    option = advice_for(full(), THREE, {"admit": manifest}).data["options"][0]
    assert (option["harm"]["gpus"], option["admitted"]["Job/c/new"]["state"]) == (8, "admitted")


def test_a_guarantee_adds_the_flavor_and_says_if_it_could_be_lent_for_good():
    first = layout(team("a", 8), {"name": "b", "cohort": "gpus", "quota": [{"flavor": "a100", "resources": {GPU: 2}}]})
    first["flavors"].append({"name": "a100"})
    (option,) = advice_for(Cluster(first), first, guarantee("b", 6)).data["options"]
    assert option["layout"]["teams"][1]["quota"][1] == {"flavor": "h100", "resources": {GPU: 6}}
    assert "b can count on only 0" in option["notes"][0]


def test_quota_in_use_in_another_cohort_is_only_offered_gradually():
    first = layout(team("a", 8, cohort="other"), team("b", 0))
    cluster = Cluster(first)
    cluster.submit("a", 4, 4)
    cluster.submit("b", 4)
    (option,) = advice_for(cluster, first, admit("b-0")).data["options"]
    assert ("pace: gradual" in option["notes"][0], option["wait_for"]) == (True, [key("a-0")])


def test_a_transfer_keeps_what_it_needs():
    period = {"start": "2027-03-01T00:00:00Z", "end": "2027-04-01T00:00:00Z"}
    first = THREE | {"transfers": [{"from": "b", "to": "a", "flavor": "h100", "resources": {GPU: 8}, **period}]}
    assert summaries(advice_for(full(first), first, admit("c-1"))) == ["Move 4 GPUs of h100 quota from a to c."]


@pytest.mark.parametrize(
    ("goal", "protect", "reason", "words"),
    [
        (guarantee("c", 30), [], "NotEnoughQuota", "which is 6 too many"),
        (guarantee("c", 20), ["a"], "NotEnoughQuota", "The quota of a is protected"),
        (admit("c-1"), ["a", "b"], "InsufficientQuota", "The quota of a and b is protected"),
        (admit("c-1"), ["a", "b/b-0", "b/b-1"], "Protected", "evicts protected work: Workload/b/b-1."),
    ],
)
def test_obstacles_say_what_rules_a_goal_out(goal, protect, reason, words):
    advice = advice_for(full(), THREE, goal, protect=protect).data
    (obstacle,) = advice["obstacles"]
    assert (advice["verdict"]["status"], obstacle["reason"], words in obstacle["message"]) == (
        "impossible",
        reason,
        True,
    )


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(trials, "_EFFORT", 0)
    cluster = full()
    cluster.submit("b", 1, priority=0)
    advice = advice_for(cluster, THREE, admit("c-1"), protect=["b"]).data
    assert (advice["complete"], advice["tried"] <= 30, "cut short" in advice["verdict"]["summary"]) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("goal", "protect", "place", "words"),
    [
        ({"admit": "c/c-9"}, [], "goals[0].admit", "There is no workload c/c-9"),
        ({"admit": "jobs/missing.yml"}, [], "jobs/missing.yml", "no such file"),
        ({"admitt": "c/c-1"}, [], "goals[0].admitt", "is not a known field"),
        (admit("c-1") | guarantee("c", 1), [], "goals[0]", "either"),
        (guarantee("cc", 1), [], "goals[0].guarantee.team", "did you mean c?"),
        (guarantee("c", "many"), [], f"goals[0].guarantee.resources.{GPU}", "not a quantity"),
        (admit("c-1"), ["aa"], "protect[0]", "did you mean a?"),
        (admit("c-1"), ["a/none"], "protect[0]", "There is no workload"),
    ],
)
def test_bad_input_is_an_error_with_its_place(goal, protect, place, words):
    error = advice_for(full(), THREE, goal, protect=protect).errors[0]
    assert (error.place, words in error.message) == (place, True)


def test_every_report_has_the_options_and_their_diffs():
    data = advice_for(full(), THREE, admit("c-1")).data
    for report in (render_text(data, lambda text, role: text), render_markdown(data), render_html(data)):
        assert all(words in report for words in ("Option 2", "Workload/b/b-1", f"{GPU}: 12", "Or change nothing"))


def test_of_two_equal_moves_the_one_that_leaves_protected_work_unexposed_comes_first():
    first = layout(team("a", 4), team("b", 0), team("c", 4))
    cluster = Cluster(first)
    cluster.submit("a", 4)
    cluster.submit("c", 4)
    advice = advice_for(cluster, first, guarantee("b", 4), protect=["a/a-0"])
    assert summaries(advice) == ["Move 4 GPUs of h100 quota from c to b.", "Move 4 GPUs of h100 quota from a to b."]
    assert "a later submission could" in advice.data["options"][1]["notes"][0]


def test_an_option_says_if_other_work_could_take_the_quota_between_its_writes():
    first = layout(team("a", 3), team("b", 2))
    cluster = Cluster(first)
    cluster.submit("a", 3)
    cluster.submit("b", 2, 1, 1)
    option = advice_for(cluster, first, admit("b-2")).data["options"][0]
    cluster.write(cluster.plan(option["layout"]).writes)
    assert ("b-2" in cluster.running(), "the goal goes on waiting" in option["notes"][0]) == (False, True)


def test_a_guarantee_says_when_a_transfer_ends_it():
    period = {"start": "2027-01-01T00:00:00Z", "end": "2027-03-01T00:00:00Z"}
    first = THREE | {"transfers": [{"from": "a", "to": "b", "flavor": "h100", "resources": {GPU: 4}, **period}]}
    (option,) = advice_for(Cluster(first), first, guarantee("b", 12)).data["options"]
    assert option["notes"] == [f"From 2027-03-01T00:00:00Z the transfers leave b only 8 {GPU} of h100."]


def test_a_job_may_not_be_in_the_goals_twice():
    manifest = job("new", "local-queue", {GPU: 4})
    assert advice_for(full(), THREE, {"admit": manifest}, {"admit": manifest}).errors[0].code == "duplicate-object"


def test_the_division_of_cpu_is_searched_too_where_it_decides_who_is_evicted():
    first = layout(team("a", 3, cpu=3), team("b", 3, cpu=4))
    cluster = Cluster(first, preemption_policy="FairSharing")
    for name, gpus, cpu, priority in (("b", 3, 3, 10), ("a", 1, 1, 0), ("a", 2, 1, 0), ("b", 1, 3, 10)):
        cluster.submit(name, gpus, cpu=cpu, priority=priority)
    advice = advice_for(cluster, first, admit("b-1"), protect=["b"]).data
    assert (victims(advice["options"][0]), advice["complete"]) == ([key("a-0")], True)
