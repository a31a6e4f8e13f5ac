from tests.live.hunt.changes import KINDS, scenario_of


def test_a_seed_always_gives_the_same_scenario():
    assert [scenario_of(seed) for seed in range(50)] == [scenario_of(seed) for seed in range(50)]
    assert scenario_of(0) != scenario_of(len(KINDS))


def test_any_run_of_seeds_meets_every_kind_of_change():
    met = {name for seed in range(500, 500 + len(KINDS)) for name in scenario_of(seed).changes}
    assert met == {kind.__name__ for kind in KINDS}


def test_no_name_is_given_twice():
    for scenario in map(scenario_of, range(1000)):
        layout = scenario.variables["kueue_layout"]
        for names in ([work.name for work in scenario.work], [team["name"] for team in layout["teams"]]):
            assert len(set(names)) == len(names)


def test_no_manifest_names_a_pruned_queue():
    for variables in (scenario_of(seed).variables for seed in range(5000)):
        queues = {f"{team['name']}-cq" for team in variables["kueue_layout"]["teams"]}
        assert {one["spec"]["clusterQueue"] for one in variables.get("kueue_manifests", ())} <= queues
