"""On the lab, team A's RayCluster suspends team B's, as the plan foretells."""

import re

import pytest
import yaml

from plugins.module_utils._k8s.kinds import condition_of, dig, pick
from tests.live.facts import predicted_state, state_of
from tests.live.referee import has_quota
from tests.sandbox.programs import ROOT
from tests.sandbox.stand_in.world import namespace_of, uid_of
from tests.sandbox.waiting import eventually

CLUSTER_WIDE_NAMES = re.compile(r"\b(team-[ab]|shared-cohort|cpu-flavor|nvidia-gpu|(prod|dev)-priority)\b")


def lab_file(name, prefix):
    text = (ROOT / "examples" / "lab" / name).read_text()
    return yaml.safe_load(CLUSTER_WIDE_NAMES.sub(prefix + r"\1", text))


def key_of(workload):
    return f"RayCluster/{namespace_of(workload)}/{workload['metadata']['ownerReferences'][0]['name']}"


def test_the_lab_preempts_as_foretold(visit):
    with visit() as (cluster, referee):
        if "RayCluster" not in cluster.served:
            pytest.skip("needs the RayCluster CRD, and that framework switched on in Kueue")
        dev, prod = jobs = [lab_file(f"raycluster-{name}.yml", cluster.prefix) for name in ("dev", "prod")]
        what_if = [{"name": "lab", "steps": [{"submit": job} for job in jobs]}]
        plan = cluster.apply(layout=lab_file("layout.yml", cluster.prefix), what_if=what_if)
        outcomes = plan["what_if"][0]["steps"]

        def is_suspended(job):
            found = cluster.api.get("RayCluster", job["metadata"]["name"], namespace_of(job))
            return bool(dig(found, "spec", "suspend"))

        for job, outcome in zip(jobs, outcomes, strict=True):
            cluster.api.create(job)
            eventually(lambda job=job: not is_suspended(job), "Kueue to start the RayCluster", 300, 0.5)
            workloads = referee.wait_until_still()
            predicted = {key: predicted_state(entry) for key, entry in outcome["workloads"].items()}
            assert {key_of(obj): state_of(obj) for obj in workloads} == predicted

        [winner] = filter(has_quota, workloads)
        [victim] = (obj for obj in workloads if obj is not winner)
        cause = condition_of(victim, "Preempted")
        assert uid_of(winner) in cause["message"]
        seen = {"victim": key_of(victim), "preemptor": key_of(winner), "reason": cause["reason"]}
        assert [[pick(each, *seen) for each in outcome["evictions"]] for outcome in outcomes] == [[], [seen]]
        assert (is_suspended(dev), is_suspended(prod)) == (True, False)
