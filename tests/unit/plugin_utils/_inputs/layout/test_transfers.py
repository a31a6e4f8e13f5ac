"""Quota for a period, and plans as of a time."""

from datetime import date, datetime, timedelta, timezone

import pytest
import yaml

from plugins.plugin_utils._report.plan.markdown import render_markdown
from plugins.plugin_utils._report.plan.text import render_text
from tests.unit.plugin_utils._inputs.loading import desired, only, said
from tests.unit.plugin_utils._plan.planning import finding, plan_of
from tests.unit.plugin_utils._plan.teams import GPU, Cluster, layout, team


def day(number):
    return f"2027-01-{number:02}T08:00:00Z"


def transfer(giver="a", receiver="b", gpus=6, start=11, end=25, **fields):
    period = {"start": day(start), "end": day(end)}
    return {"from": giver, "to": receiver, "flavor": "h100", "resources": {GPU: gpus}, **period} | fields


def with_transfers(*transfers, a=8):
    return layout(team("a", a), team("b", 8), team("c", 0), transfers=list(transfers))


def nominal(wanted, at):
    return [int(row["after"]["nominal"]) for row in plan_of(layout=wanted, at=at).data["quota"]]


@pytest.mark.parametrize(
    ("at", "quotas"),
    [
        ("2027-01-11T07:59:59Z", [8, 8, 0]),
        ("2027-01-11T09:00+01:00", [2, 14, 0]),
        (datetime(2027, 1, 25, 2, 59, tzinfo=timezone(timedelta(hours=-5))), [2, 14, 0]),
        (day(25), [8, 8, 0]),
    ],
)
def test_it_holds_from_its_start_until_just_before_its_end(at, quotas):
    assert nominal(with_transfers(transfer()), at) == quotas


def test_a_team_may_pass_on_what_it_gets_and_give_again_when_it_has_its_quota_back():
    wanted = with_transfers(transfer(gpus=8), transfer("b", "c", 16, 12, 20), transfer("a", "c", 8, 25, 28))
    assert [nominal(wanted, day(number)) for number in (12, 20, 25)] == [[0, 0, 16], [0, 16, 0], [0, 8, 8]]


def test_a_lending_limit_comes_down_with_the_quota():
    plan = plan_of(layout=with_transfers(transfer(), a={"nominal": 8, "lending_limit": 4}), at=day(12))
    (queue,) = [write["object"] for write in plan.writes if write["object"]["metadata"]["name"] == "a-cq"]
    assert queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["lendingLimit"] == "2"


def test_todays_plan_shows_those_that_hold_and_those_to_come():
    wanted = with_transfers(
        transfer(start=20, reason="paper deadline"), transfer(gpus=1, start=1, end=5), transfer(gpus=2, start=5)
    )
    data = plan_of(layout=wanted, at=day(6)).data
    assert [one["state"] for one in data["transfers"]] == ["ended", "active", "upcoming"]
    text = " ".join(render_text(data, lambda text, role: text).split())
    assert f"Transfers - Now until {day(25)}: a gives 2 {GPU} of h100 to b. - From {day(20)} until" in text
    assert "(paper deadline)" in render_markdown(data)


def test_a_plan_as_of_the_start_names_who_would_be_evicted_then():
    cluster = Cluster(with_transfers())
    cluster.submit("a", 2, 6)
    cluster.submit("b", 8, 6)
    assert cluster.plan(with_transfers(transfer()), at=day(10)).changes == []
    assert finding(cluster.plan(with_transfers(transfer()), at=day(20)), "evicts-running-work").workloads == (
        "Workload/a/a-1",
    )


@pytest.mark.parametrize(
    ("transfers", "words"),
    [
        (
            [transfer(start=11) | {"start": "2027-01-11 08:00"}],
            "ambiguous-value layout.transfers[0].start .* no time zone",
        ),
        (
            [transfer() | {"end": date(2027, 1, 25)}],
            "ambiguous-value layout.transfers[0].end .* Write 2027-01-25T00:00:00Z",
        ),
        ([transfer() | {"end": "2027-02-30T00:00:00Z"}], "layout.transfers[0].end .* not in the calendar"),
        ([transfer() | {"end": "Monday"}], "layout.transfers[0].end .* must be a time"),
        ([transfer(end=11)], "layout.transfers[0].end .* is not after"),
        ([transfer(receiver="bb")], "layout.transfers[0].to .* did you mean b?"),
        ([transfer(receiver="a")], "layout.transfers[0].to .* the team that gives"),
        ([transfer(gpus=9)], "layout.transfers[0] .* takes 9 nvidia.com/gpu of h100 from a .* a has 8 then"),
        (
            [transfer(), transfer("a", "c", 3, 20, 28)],
            "layout.transfers[1] .* together with the one at layout.transfers[0]",
        ),
        ([transfer(), transfer("b", "c", 14, 12, 28)], f"layout.transfers[1] .* from b at {day(25)}, and b has 8 then"),
    ],
)
def test_a_fault_is_an_error_with_its_place(transfers, words):
    told = said(only(desired(with_transfers(*transfers)).findings))
    assert all(part in told for part in words.split(" .* ")), told


def test_both_teams_must_list_the_quota_and_a_file_gives_the_line(tmp_path):
    path = tmp_path / "layout.yml"
    path.write_text(yaml.safe_dump(with_transfers(transfer(flavor="a100")), sort_keys=False))
    lines = path.read_text().splitlines()
    places = [f"{path}:{lines.index(line) + 1}" for line in ("- from: a", "  to: b")]
    assert [one.place for one in desired(str(path)).findings] == places


@pytest.mark.parametrize(
    ("options", "words"),
    [({"at": "2027-01-11T08:00:00"}, "no time zone"), ({"at": day(1), "apply": True}, "cannot be applied")],
)
def test_at_needs_a_zone_and_cannot_be_applied(options, words):
    (error,) = plan_of(layout=with_transfers(), **options).obstacles(applying=False)
    assert (error.place, words in error.message) == ("at", True)
