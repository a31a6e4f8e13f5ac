"""The one target of docs/performance.md that does not depend on the machine."""

import json

from benchmarks import population

TEAMS = 1000


def test_no_change_for_a_thousand_teams_takes_at_most_forty_requests_and_no_write(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4", openshift_ai="3.5", crds=["nvidia"])
    cluster.stand_in.pause()
    layout = population.layout_of(TEAMS)
    population.store(cluster.plane, population.objects_of(layout))
    population.activate_queues(cluster.plane)
    (tmp_path / "layout.json").write_text(json.dumps(layout))

    audit = cluster.audit()
    run = ansible.tasks([{"gpuops.kueue.quota_plan": {"layout": str(tmp_path / "layout.json"), "apply": True}}])

    assert len(run.result("quota_plan")["plan"]["impact"]["cluster_queues"]) == TEAMS
    assert run.changed == 0
    assert audit.writes == []
    assert 0 < len(audit.requests) <= 40
