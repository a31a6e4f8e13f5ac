"""Advice on a layout that has `per_gpu` and `defaults`."""

import pytest
import yaml

from plugins.module_utils._k8s.quantity import amount_of
from tests.unit.plugin_utils._advice.asking import admit, advice_for, guarantee
from tests.unit.plugin_utils._inputs.layout.test_per_gpu import PER_GPU, quotas, with_per_gpu
from tests.unit.plugin_utils._inputs.layout.test_transfers import transfer
from tests.unit.plugin_utils._plan.teams import AT, GPU, Cluster, team

TEXT = """\
defaults:
  cohort: gpus  # one for all
  quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]
flavors: [{name: h100, per_gpu: {cpu: 12, memory: 96Gi}}]
teams:
  - name: a
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 12}}]  # most
  - name: b
  - {name: c, cohort: null}
"""


def best(layout, *goals, cluster=None, **options):
    """The first option. Every option's layout must give just the amounts that its moves say."""
    advice = advice_for(cluster or Cluster(layout), layout, *goals, **options)
    assert advice.errors == []
    for option in advice.data["options"]:
        moved = {(row["team"], row["resource"]): row["after"] for row in option["moves"] if row["team"]}
        meant, found = quotas(layout, AT) | moved, quotas(option["layout"], AT)
        assert {key: amount_of(key[1], found[key]) for key in meant} == {k: amount_of(k[1], meant[k]) for k in meant}
    return advice.data["options"][0]


def resources(option):
    return [one["quota"][0]["resources"] for one in option["layout"]["teams"]]


def test_only_the_gpus_are_rewritten_and_the_rest_follows():
    option = best(with_per_gpu(team("a", 8), team("b", 8)), guarantee("b", 12))
    assert resources(option) == [{GPU: 4}, {GPU: 12}]
    assert option["summary"] == "Move 4 GPUs of h100 quota from a to b. The quota of cpu and memory follows the GPUs."
    assert ["b", "cpu", "96", "144"] in [
        [row[k] for k in ("team", "resource", "before", "after")] for row in option["moves"]
    ]
    assert option["notes"] == []


@pytest.mark.parametrize("cpu_per_gpu", [1, 12])
def test_a_job_is_admitted_by_the_layout_that_is_advised(cpu_per_gpu):
    layout = with_per_gpu(team("a", 8), team("b", 8))
    cluster = Cluster(layout)
    for name, gpus in (("a", 4), ("a", 4), ("b", 8), ("b", 4)):
        cluster.submit(name, gpus, cpu=cpu_per_gpu * gpus)
    option = best(layout, admit("b-1"), cluster=cluster)
    assert resources(option) == [{GPU: 4}, {GPU: 12}]
    impact = cluster.plan(option["layout"]).data["impact"]
    assert [(one["victim"], one["preemptor"]) for one in impact["evictions"]] == [("Workload/a/a-1", "Workload/b/b-1")]


@pytest.mark.parametrize(
    ("teams", "expected"),
    [
        ((team("a", 8, cpu=100), team("b", 8)), [{GPU: 4, "cpu": 52}, {GPU: 12}]),
        ((team("a", 8), team("b", 8, cpu=10)), [{GPU: 4}, {GPU: 12, "cpu": 58}]),
    ],
)
def test_a_team_that_names_its_cpu_gives_or_gets_what_follows_the_others_gpus(teams, expected):
    assert resources(best(with_per_gpu(*teams), guarantee("b", 12))) == expected


def test_no_eviction_is_spared_by_giving_gpus_without_their_cpu():
    layout = with_per_gpu(team("a", 6), team("b", 0))
    cluster = Cluster(layout)
    for name, gpus in (("a", 4), ("a", 2), ("b", 2)):
        cluster.submit(name, gpus, cpu=gpus)
    option = best(layout, guarantee("b", 2), cluster=cluster)
    assert (resources(option), option["harm"]["gpus"]) == ([{GPU: 4}, {GPU: 2}], 2)


def test_amounts_that_per_gpu_cannot_give_are_named_with_their_limits():
    layout = with_per_gpu(team("a", {"nominal": 8, "borrowing_limit": 1, "lending_limit": 8}), team("b", 8))
    option = best(layout, guarantee("b", 8, cpu=120))
    assert [one["cpu"] for one in resources(option)] == [
        {"nominal": 72, "borrowing_limit": 12, "lending_limit": 72},
        120,
    ]
    assert "now names the cpu of a and b" in option["notes"][0]


@pytest.mark.parametrize("more", [{}, {"cpu": 170}])
def test_a_transfer_that_holds_is_not_written_into_the_quota(more):
    holding = transfer(gpus=2) | {"end": "2027-03-01T00:00:00Z"}
    option = best(with_per_gpu(team("a", 8), team("b", 8), transfers=[holding]), guarantee("b", 12, **more))
    assert [one[GPU] for one in resources(option)] == [6, 10]


@pytest.mark.parametrize(("per_gpu", "listed"), [(PER_GPU, {GPU}), (None, {GPU, "cpu", "memory"})])
def test_a_further_flavor_joins_the_teams_group(per_gpu, listed):
    giver = {"name": "a", "quota": [{"flavor": "a100", "resources": {GPU: 8} | ({} if per_gpu else PER_GPU)}]}
    layout = with_per_gpu(giver, team("b", 8))
    layout["flavors"].append({"name": "a100", "per_gpu": per_gpu})
    (option, *_) = advice_for(Cluster(layout), layout, guarantee("b", 2, "a100")).data["options"]
    added = option["layout"]["teams"][1]["quota"][1]["resources"]
    assert (added.keys(), added[GPU]) == (listed, 2)


def test_a_team_gets_a_quota_of_its_own_in_the_file_and_the_defaults_stay(tmp_path):
    path = tmp_path / "layout.yml"
    path.write_text(TEXT)
    advice = advice_for(Cluster(str(path)), str(path), guarantee("b", 12), protect=["c"])
    option = advice.data["options"][0]
    assert [line for line in option["diff"].splitlines()[2:] if line[0] in "+-"] == [
        "-    quota: [{flavor: h100, resources: {nvidia.com/gpu: 12}}]  # most",
        "+    quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]  # most",
        "+    quota: [{flavor: h100, resources: {nvidia.com/gpu: 12}}]",
    ]
    assert yaml.safe_load(advice.texts[0]) == option["layout"]
    assert [quotas(option["layout"])[name, "cpu"] for name in "abc"] == ["96", "144", "96"]
