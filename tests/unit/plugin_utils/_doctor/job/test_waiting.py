"""A job that waits: the cause, its place, who is in the way, its eviction and its start, with all rights and few."""

import pytest
import yaml

from plugins.module_utils._jobs.jobs import is_job
from plugins.module_utils._k8s.kinds import ref_of
from plugins.plugin_utils._action.base import ActionError
from plugins.plugin_utils._doctor.job import start as start_module
from plugins.plugin_utils._report.job import render_html, render_markdown, render_text
from tests.unit.plugin_utils._doctor.examining import (
    JUST_NOW,
    NOW,
    of_job,
    queued_job,
    reported,
    with_conditions,
    with_metadata,
)
from tests.unit.plugin_utils._doctor.job.asking import OF_MEMBER, ask, ask_files, standing
from tests.unit.plugin_utils._doctor.test_work import CASE, SHORT, rollout
from tests.unit.plugin_utils._plan.planning import flavor, job, lab, local_queue, queue, running, site, thing, waiting
from tests.unit.plugin_utils._report.reading import Page

SITE = site(queue("a", 4))
AN_HOUR_AGO = "2026-02-01T11:00:00Z"
PREEMPTED = (
    "Preempted to accommodate a workload (UID: uid-urgent, JobUID: 1) due to reclamation within the cohort; "
    "preemptor path: /all/b; preemptee path: /all/a"
)


def holder(name="hog", cpu=4, limit=None, to="a", kind="Job"):
    """It was admitted an hour ago."""
    workload = with_conditions(of_job(running(name, to, cpu), kind), ("Admitted", "True", "", ""), at=AN_HOUR_AGO)
    return limited(workload, limit)


def limited(workload, limit):
    return workload | {"spec": workload["spec"] | ({"maximumExecutionTimeSeconds": limit} if limit else {})}


def pending(name="mine", cpu=4, says="", **more):
    workload = of_job(waiting(name, "a", cpu, **more))
    return with_conditions(workload, ("QuotaReserved", "False", "Pending", says)) if says else workload


def elsewhere(obj):
    return with_metadata(obj, namespace="other")


def finished(name, hours):
    workload = with_conditions(of_job(running(name, "a")), ("Admitted", "True", "", ""), at="2026-01-10T00:00:00Z")
    workload = with_metadata(workload, creationTimestamp="2026-01-09T23:30:00Z")
    return with_conditions(workload, ("Finished", "True", "Succeeded", ""), at=f"2026-01-10T{hours:02}:00:00Z")


def test_with_all_rights_the_model_gives_the_cause_the_place_and_who_is_in_the_way():
    rivals = [pending("older"), pending("mine", says=SHORT), pending("younger"), pending("urgent", priority=5)]
    found = ask("lab/mine", *SITE, holder(), *rivals)
    assert standing(found) == ("waiting", "InsufficientQuota", True)
    assert found["kueue_message"] == SHORT
    assert "4 cpu short in flavor plain" in found["cause"]["message"]
    (rule,) = found["not_preempted"]
    assert "Job/lab/hog" in rule
    assert "withinClusterQueue is Never" in rule
    assert [found["queue"][key] for key in ("position", "of", "ahead")] == [3, 4, ["Job/lab/urgent", "Job/lab/older"]]
    assert [(one["key"], one["admitted_at"]) for one in found["in_the_way"]] == [("Job/lab/hog", AN_HOUR_AGO)]
    assert (found["start"]["at"], found["start"]["basis"], found["not_seen"]) == (None, "unknown", [])


def test_the_owner_is_told_only_of_options_that_the_model_has_tried():
    classes = [thing("WorkloadPriorityClass", name, value=value) for name, value in (("low", 1), ("high", 9))]
    hog = holder(cpu=3)
    hog["spec"]["priority"] = 5
    helpless = ask("lab/mine", *site(queue("a", 4), queue("b", 1)), *classes, hog, pending())
    assert not [one for one in helpless["owner_can"] if "again" in one]
    assert "Ask for less. The quota that is free now is 1 cpu in flavor plain." in helpless["owner_can"]

    queues = site(queue("a", 4, preemption={"withinClusterQueue": "LowerPriority"}), queue("b", 4))
    found = ask("lab/mine", *queues, *classes, hog, pending())
    said = " ".join(found["owner_can"])
    assert "queue-name=b. It would be admitted now." in said
    assert "priority-class=high. It would be admitted now, and evict Job/lab/hog." in said
    assert "priority" not in " ".join(found["administrator_can"])


@pytest.mark.parametrize(
    ("message", "state", "reason"),
    [
        (SHORT, "waiting", "InsufficientQuota"),
        (f"{SHORT}. Pending the preemption of 1 workload(s)", "waiting", "Preempting"),
        (
            f"insufficient quota for cpu in flavor x, request > maximum capacity (2), {SHORT}",
            "waiting",
            "InsufficientQuota",
        ),
        (f"{SHORT}, untolerated taint t in flavor x", "waiting", "InsufficientQuota"),
        ("insufficient quota for cpu in flavor x, request > maximum capacity (2)", "blocked", "ExceedsMaximumQuota"),
        (
            f"insufficient quota for memory in flavor plain, request > maximum capacity (2), {SHORT}",
            "blocked",
            "ExceedsMaximumQuota",
        ),
        ("resource memory unavailable in ClusterQueue", "blocked", "ResourceNotCovered"),
        ("something that a later Kueue says", "waiting", "Unknown"),
        ("", "waiting", "Unknown"),
    ],
)
def test_a_member_gets_kueues_word_and_is_never_told_that_it_is_certain(message, state, reason):
    found = ask("lab/mine", *SITE, holder(), pending(says=message), may=OF_MEMBER)
    assert standing(found) == (state, reason, False)
    assert (found["kueue_message"], found["cause"]["source"], found["start"]["at"]) == (message, "kueue", None)
    assert "could not list ClusterQueue" in found["not_seen"][0]
    assert [one["key"] for one in found["in_the_way"]] == ["Job/lab/hog"] * (
        reason in ("InsufficientQuota", "Preempting")
    )
    assert ("real cause may be other teams' work" in found["cause"]["message"]) == (
        reason in ("InsufficientQuota", "Preempting", "NoRoom")
    )
    assert "Why (not certain):" in render_text(found, lambda text, role: text)


def test_a_member_gets_the_message_of_an_equal_job_that_kueue_tried_instead():
    found = ask("lab/mine", *SITE, pending("other", 3, "no"), pending("twin", says=SHORT), pending(), may=OF_MEMBER)
    assert (found["kueue_message"], found["kueue_message_of"]) == (SHORT, "Job/lab/twin")
    behind = ask("lab/mine", *SITE, pending("head", 3, SHORT), pending(), may=OF_MEMBER)
    assert (standing(behind), behind["kueue_message"]) == (("waiting", "Unknown", False), "")
    assert f"Of Job/lab/head, which is ahead of it, Kueue says: {SHORT}" in behind["cause"]["message"]


def test_a_members_place_is_in_the_local_queue_unless_kueue_reports_more():
    objects = [*SITE, pending("older"), pending()]
    alone = ask("lab/mine", *objects, may=OF_MEMBER)["queue"]
    assert [alone[key] for key in ("position", "of", "among")] == [2, None, "LocalQueue"]
    told = ask("lab/mine", *objects, may=OF_MEMBER, places={"job-older-1a2b3": 2, "job-mine-1a2b3": 6})["queue"]
    assert [told[key] for key in ("position", "among", "ahead")] == [7, "ClusterQueue", ["Job/lab/older"]]
    assert "Job/lab/older and 5 more" in told["message"]


def test_what_the_local_queue_shows_is_certain_for_a_member_too():
    missing = ask("lab/mine", lab(), local_queue("aa"), pending(), may=OF_MEMBER)
    assert standing(missing) == ("blocked", "LocalQueueNotFound", True)
    inactive = ask("lab/mine", reported(local_queue("a"), "ClusterQueueIsInactive"), pending(says=SHORT), may=OF_MEMBER)
    assert standing(inactive) == ("blocked", "ClusterQueueIsInactive", True)
    assert standing(ask("lab/mine", pending(), may=["Workload"])) == ("waiting", "Unknown", False)


def test_a_stuck_rollout_is_certain_only_for_one_who_sees_the_quota():
    found = ask("stage/model", *rollout())
    assert standing(found) == ("blocked", "RolloutStuck", True)
    assert "2 Workloads, 1 with quota" in found["verdict"]["summary"]
    objects = rollout()
    objects[-1] = with_conditions(objects[-1], ("QuotaReserved", "False", "Pending", SHORT))
    guessed = ask("stage/model", *objects, may=OF_MEMBER)
    assert (guessed["job"], standing(guessed)) == ("Deployment/stage/model", ("waiting", "InsufficientQuota", False))
    assert "may be stuck" in guessed["cause"]["message"]
    assert found["owner_can"] == guessed["owner_can"]


def test_the_evictor_is_named_by_one_who_may_see_it_and_by_its_queue_to_others():
    mine = with_conditions(pending(says=PREEMPTED), ("Evicted", "True", "Preempted", PREEMPTED), at=AN_HOUR_AGO)
    objects = [*SITE, mine, elsewhere(holder("urgent"))]
    seen, unseen = (ask("lab/mine", *objects, may=may) for may in (None, OF_MEMBER))
    facts = [[one["eviction"][key] for key in ("at", "reason", "by", "by_queue")] for one in (seen, unseen)]
    assert facts == [[AN_HOUR_AGO, "InCohortReclamation", by, "b"] for by in ("Job/other/urgent", None)]
    assert "It has waited 1h." in seen["verdict"]["summary"]
    assert seen["kueue_message"] == ""
    assert "no longer exists" in ask("lab/mine", *SITE, mine)["eviction"]["message"]


@pytest.mark.parametrize(("count", "has_event", "at"), [(1, False, AN_HOUR_AGO), (2, False, None), (2, True, JUST_NOW)])
def test_the_time_of_a_new_admission_is_not_given_as_that_of_the_eviction(count, has_event, at):
    mine = with_conditions(holder("mine"), ("Requeued", "True", "Preempted", PREEMPTED), at=AN_HOUR_AGO)
    mine = with_conditions(mine, ("Evicted", "False", "QuotaReserved", f"Previously: {PREEMPTED}"), at=NOW)
    mine["status"]["schedulingStats"] = {"evictions": [{"reason": "Preempted", "count": count}]}
    event = {"kind": "Workload", "name": "job-mine-1a2b3", "reason": "Preempted", "at": JUST_NOW, "message": ""}
    eviction = ask("lab/mine", *SITE, mine, events=[event] * has_event)["eviction"]
    assert (eviction["at"], eviction["count"], eviction["by_queue"]) == (at, count, "b")
    assert ("before it was admitted again" in eviction["message"]) == (at is None)


def start(*objects, **options):
    found = ask("lab/mine", *objects, **options)["start"]
    return found["basis"], found["at"] and found["at"][11:16]


def test_run_time_limits_give_a_start_and_work_ahead_counts():
    assert start(*SITE, holder(limit=7200), pending()) == ("limits", "13:00")
    assert start(*SITE, holder(limit=7200), limited(pending("ahead"), 1800), pending()) == ("limits", "13:30")
    assert start(*SITE, holder(limit=7200), pending("ahead"), pending()) == ("unknown", None)
    assert start(*SITE, holder("x", 2, 5400), holder("y", 2, 9000), pending(cpu=2)) == ("limits", "12:30")
    assert start(*SITE, holder("x", 2, 5400), holder("y", 2), pending()) == ("unknown", None)
    resumed = holder(limit=7200)
    resumed["status"]["accumulatedPastExecutionTimeSeconds"] = 1200
    assert start(*SITE, resumed, pending()) == ("limits", "12:40")


def short_by(more, resource="cpu", flavor="plain"):
    return f"insufficient unused quota for {resource} in flavor {flavor}, {more} more needed"


@pytest.mark.parametrize(
    ("others", "says", "at"),
    [
        ([holder(limit=7200)], short_by(4), "13:00"),
        ([holder(cpu=3, limit=7200)], short_by(3), "13:00"),
        ([holder(cpu=3, limit=7200)], short_by(4), None),
        ([holder("x", 2, 5400), holder("y", 2, 9000)], short_by("2000m"), "13:30"),
        ([holder("x", 2, 5400), holder("y", 2)], short_by(2), None),
        ([holder("x", 4, 5400), holder("y", 4)], short_by(4), "12:30"),
        ([holder(limit=7200)], f"{short_by(4, flavor='other')}, {short_by(4)}", "13:00"),
        ([holder(limit=7200)], f"{short_by('1Gi', 'memory')}, {short_by(4)}", None),
        ([holder(limit=7200), pending("ahead")], short_by(4), None),
        ([elsewhere(holder(limit=7200))], short_by(4), None),
    ],
)
def test_a_member_gets_a_start_where_the_local_queues_own_work_makes_enough_room(others, says, at):
    found = start(*SITE, *others, pending(says=says), may=OF_MEMBER)
    assert found == ("limits" if at else "unknown", at)


def test_a_members_start_is_called_an_estimate_and_is_unknown_behind_work_of_other_namespaces():
    objects = [*SITE, holder(limit=7200), pending(says=SHORT)]
    assert "This is an estimate" in ask("lab/mine", *objects, may=OF_MEMBER)["start"]["message"]
    assert start(*objects, may=OF_MEMBER, places={"job-mine-1a2b3": 1}) == ("unknown", None)


def test_a_start_that_takes_too_long_to_simulate_is_unknown(monkeypatch):
    monkeypatch.setattr(start_module, "_MOST_EFFORT", 30)
    line = [limited(pending(f"ahead-{index}"), 600) for index in range(8)]
    assert start(*SITE, holder(limit=7200), *line[:2], pending()) == ("limits", "13:20")
    found = ask("lab/mine", *SITE, holder(limit=7200), *line, pending())["start"]
    assert (found["at"], "Too much other work" in found["message"]) == (None, True)


def test_a_start_does_not_pass_over_admission_checks():
    check = reported(thing("AdmissionCheck", "budget", spec={"controllerName": "example.com/budget"}))
    check = with_conditions(check, ("Active", "True", "Active", ""))
    checked = queue("a", 4, admissionChecksStrategy={"admissionChecks": [{"name": "budget"}]})
    found = ask("lab/mine", *site(checked), check, holder(limit=7200), pending())["start"]
    assert found["message"].endswith("Its admission checks must then pass.")


@pytest.mark.parametrize("may", [None, OF_MEMBER])
def test_a_job_of_a_stopped_local_queue_has_no_place(may):
    stopped = local_queue("a")
    stopped["spec"]["stopPolicy"] = "Hold"
    found = ask("lab/mine", lab(), flavor(), queue("a", 4), stopped, pending(), may=may)["queue"]
    assert (found["cluster_queue"], found["position"], found["message"]) == ("a", None, "")


def test_the_owner_of_a_rejected_job_is_told_what_the_check_said():
    mine = with_conditions(pending(), ("Evicted", "True", "DeactivatedDueToAdmissionCheck", "the budget is spent"))
    mine["spec"]["active"] = False
    assert "the budget is spent" in ask("lab/mine", *SITE, mine, may=OF_MEMBER)["cause"]["message"]


def test_a_jobs_deadline_is_a_limit_and_that_of_its_pod_template_is_none():
    timed = queued_job("hog", status={"startTime": "2026-02-01T11:10:00Z"})
    timed["spec"]["activeDeadlineSeconds"] = 3600
    assert start(*SITE, holder(), timed, pending()) == ("limits", "12:10")
    for kind, expected in (("Job", ("unknown", None)), ("Pod", ("limits", "12:30"))):
        hog = holder(kind=kind)
        hog["spec"]["podSets"][0]["template"]["spec"]["activeDeadlineSeconds"] = 5400
        assert start(*SITE, hog, pending()) == expected


def test_a_history_gives_a_start_only_from_enough_runs_that_lasted_longer():
    runs = [finished(f"old-{hours}", hours) for hours in (2, 3, 5)]
    assert start(*SITE, holder(), pending(), *runs) == ("history", "14:00")
    assert start(*SITE, holder(limit=36000), pending(), *runs) == ("history", "14:00")
    assert start(*SITE, holder(limit=7200), pending(), *runs) == ("limits", "13:00")
    assert start(*SITE, holder(), pending(), *runs[:2], finished("brief", 1)) == ("unknown", None)
    for kind in ("StatefulSet", "Notebook", "InferenceService"):
        assert start(*SITE, holder(kind=kind), pending(), *runs) == ("unknown", None)
    assert start(*SITE, holder(), pending(says=SHORT), *runs, may=OF_MEMBER) == ("history", "14:00")
    of_member = ask("lab/mine", *SITE, pending(says=SHORT), *runs, may=OF_MEMBER)["start"]
    assert (of_member["at"], "3 finished jobs waited 30m or less" in of_member["message"]) == (None, True)


def test_a_history_may_be_a_file_and_a_bad_one_is_refused(tmp_path):
    file = tmp_path / "runs.csv"
    rows = [
        f"2026-01-0{day}T00:00:00Z,{hours}h,{team},1" for day in (1, 2, 3) for team, hours in (("lab", 4), ("x", 9))
    ]
    file.write_text("\n".join(["arrival,duration,team,cpu", *rows]))
    assert start(*SITE, holder(), pending(), history=str(file)) == ("history", "15:00")
    file.write_text("nothing,known\n")
    with pytest.raises(ActionError, match="no header row"):
        start(*SITE, holder(), pending(), history=str(file))


def test_files_are_asked_as_of_a_time_and_a_cluster_is_not():
    objects = [*SITE, holder(limit=7200), pending()]
    assert "(in 30m)" in ask_files("lab/mine", *objects, at="2026-02-01T12:30:00Z")["start"]["message"]
    with pytest.raises(ActionError, match="only about the present"):
        ask("lab/mine", *objects, at=NOW)


def answers_in(case):
    """By the job's name, with each object as the case's last step leaves it."""
    objects = {ref_of(obj): obj for obj in yaml.safe_load_all((CASE.parent / f"{case}.yaml").read_text()) if obj}
    return {ref.name: ask_files(str(ref), *objects.values()) for ref, obj in objects.items() if is_job(obj)}


@pytest.mark.parametrize(
    ("case", "state", "reason"),
    [
        ("cronjob-never-starts", "blocked", "ResourceNotCovered"),
        ("device-class-not-mapped", "blocked", "DeviceClassNotMapped"),
        ("flavor-label-matches-no-node", "stuck", "PodUnschedulable"),
        ("flavor-name-typo", "blocked", "FlavorNotFound"),
        ("gang-wider-than-any-rack", "blocked", "ExceedsTopology"),
        ("namespace-selector-omitted", "blocked", "NamespaceNotSelected"),
        ("neighbour-within-its-quota", "waiting", "InsufficientQuota"),
        ("node-taint-missing-from-flavor", "stuck", "PodUnschedulable"),
        ("priority-class-missing", "no_workload", "PriorityClassNotFound"),
        ("resourcequota-blocks-admitted-job", "stuck", "BlockedByResourceQuota"),
        ("strict-fifo-blocked-head", "blocked", "BehindStrictFIFOHead"),
    ],
)
def test_manifests_with_no_workloads_are_explained_in_every_format(case, state, reason):
    found = {standing(one)[:2]: one for one in answers_in(case).values()}[state, reason]
    assert found["administrator_can"]
    assert all(found["job"] in report for report in (render_html(found), render_markdown(found)))


def test_kueues_message_is_shown_and_cannot_break_out_of_a_report():
    found = ask("lab/mine", lab(), flavor(), local_queue("a"), pending(says="<script>\x1b[2J"), may=OF_MEMBER)
    for page in (Page(render_html(found)), Page.of_markdown(render_markdown(found))):
        assert ("<script>" in page.text, ("script", {}) in page.tags) == (True, False)
    assert r"<script>\x1b[2J" in render_text(found, lambda text, role: text)
    assert "\x1b" not in render_text(found, lambda text, role: text)


def test_a_start_behind_hundreds_of_jobs_is_a_little_late_and_never_early():
    ahead = [limited(pending(f"ahead-{index}", 1), 600) for index in range(400)]
    found = ask("lab/mine", *SITE, holder(limit=3600), *ahead, pending(cpu=1))["start"]
    assert "2026-02-02T04:40:00Z" <= found["at"] <= "2026-02-02T05:00:00Z"


@pytest.mark.parametrize(
    ("started", "at"), [("2026-02-01T11:10:00Z", "13:10"), ("yesterday", "13:00"), (None, "13:00")]
)
def test_a_deadline_in_a_file_counts_from_the_admission_where_the_start_is_no_time(started, at):
    timed = job("hog", "a", {"cpu": 4}) | {"status": {"startTime": started}}
    timed["spec"] |= {"suspend": False, "activeDeadlineSeconds": 7200}
    assert ask_files("lab/mine", *SITE, holder(), timed, pending())["start"]["at"] == f"2026-02-01T{at}:00Z"
