"""What holds for any history under any layouts."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.unit.plugin_utils._forecast.forecasting import HOUR, forecast_of, layout, team

# Shrinking a history takes minutes, and these are small as they are.
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None, phases=[Phase.generate])

policies = st.fixed_dictionaries(
    {
        "cohort": st.sampled_from(["all", "all", "other"]),
        "queueing_strategy": st.sampled_from(["BestEffortFIFO", "StrictFIFO"]),
        "preemption": st.fixed_dictionaries(
            {
                "reclaim_within_cohort": st.sampled_from(["Any", "LowerPriority", "Never"]),
                "within_cluster_queue": st.sampled_from(["LowerPriority", "LowerOrNewerEqualPriority", "Never"]),
            }
        ),
    }
)
layouts = st.lists(st.tuples(st.integers(4, 6), policies), min_size=3, max_size=3).map(
    lambda teams: layout(*(team(name, gpus, **fields) for name, (gpus, fields) in zip("abc", teams, strict=True)))
)
schedulers = st.sampled_from([{}, {"preemption_policy": "FairSharing"}, {"version": "0.11"}])


def histories(most_gpus):
    """Each job is a team, an arrival, a duration, GPUs and a priority."""
    numbers = (st.integers(0, 12), st.integers(0, 9), st.integers(1, most_gpus), st.integers(0, 2))
    return st.lists(st.tuples(st.sampled_from("abc"), *numbers), min_size=8, max_size=30)


def rows_of(jobs):
    return [",".join(map(str, (f"j{number}", *job))) for number, job in enumerate(jobs)]


@seeded
@given(histories(9), layouts, layouts, schedulers, st.sampled_from(["restarts", "resumes"]))
def test_gpu_hours_and_workloads_are_conserved(jobs, before, after, scheduler, evicted_work):
    forecast = forecast_of(
        *rows_of(jobs), baseline=before, layout=after, scheduler=scheduler, evicted_work=evicted_work
    )
    for side in ("baseline", "proposed"):
        total, curve = forecast["total"][side], forecast["timeline"]["total"][side]["gpus"]
        stuck = [one for one in forecast["findings"] if (one["code"], one["side"]) == ("never-admitted", side)]
        left = {key for finding in stuck for key in finding["workloads"]}
        assert total["never_admitted"] + total["unfinished"] == len(left) == len(jobs) - total["finished"]
        assert total["gpu_hours"] == sum(job[2] * job[3] for number, job in enumerate(jobs) if f"j{number}" not in left)
        for key in ("gpu_hours", "gpu_hours_lost", "preemptions", "finished"):
            assert sum(row[side][key] for row in forecast["teams"]) == total[key]
        step = forecast["timeline"]["step"] / HOUR
        assert sum(curve) * step == pytest.approx(
            total["gpu_hours"] + total["gpu_hours_lost"], abs=len(curve) * step / 200
        )
        assert max(curve) <= total["gpu_quota"]


@seeded
@given(histories(4), layouts, schedulers)
def test_the_area_under_the_waiting_curve_of_a_teams_only_job_is_its_wait(jobs, desired, scheduler):
    alone = [("a", *jobs[0][1:]), *((job[0].replace("a", "b"), *job[1:]) for job in jobs[1:])]
    forecast = forecast_of(*rows_of(alone), baseline=desired, layout=desired, scheduler=scheduler)
    curve, step = forecast["timeline"]["teams"]["a"]["proposed"]["waiting"], forecast["timeline"]["step"]
    assert sum(curve) * step == pytest.approx(forecast["teams"][0]["proposed"]["wait_max"], abs=len(curve) * step / 200)


@seeded
@given(histories(9), layouts, schedulers)
def test_the_same_layout_gives_the_same_sides(jobs, desired, scheduler):
    forecast = forecast_of(*rows_of(jobs), baseline=desired, layout=desired, scheduler=scheduler)
    for row in (forecast["total"], *forecast["teams"], forecast["timeline"]["total"]):
        assert row["baseline"] == row["proposed"]
    assert "changes nothing" in forecast["verdict"]["summary"]


@seeded
@given(histories(9), layouts, layouts)
def test_the_sides_do_not_affect_each_other(jobs, one, other):
    there, back = (forecast_of(*rows_of(jobs), baseline=a, layout=b) for a, b in ((one, other), (other, one)))
    assert [row["proposed"] for row in there["teams"]] == [row["baseline"] for row in back["teams"]]
