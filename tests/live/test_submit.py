from plugins.module_utils._k8s.kinds import MANAGED_LABEL
from tests.sandbox.objects import manifest


def job(name, cpu):
    container = {"name": "main", "image": "registry.k8s.io/pause:3.10", "resources": {"requests": {"cpu": cpu}}}
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    return manifest("Job", name, apiVersion="batch/v1", spec={"template": template})


def test_a_job_is_admitted_or_kueue_says_why_not(visit):
    with visit() as (cluster, _):
        team = f"{cluster.prefix}team"
        flavor = {"name": team, "resources": [{"name": "cpu", "nominalQuota": "100m"}]}
        quota = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavor]}]}
        cluster.api.apply(
            manifest("Namespace", team, labels={MANAGED_LABEL: "true"}),
            manifest("ResourceFlavor", team),
            manifest("ClusterQueue", team, spec=quota),
            manifest("LocalQueue", "queue", team, spec={"clusterQueue": team}),
        )

        def submit(definition, timeout=120, fails=False):
            variables = {"kueue_workload": definition, "kueue_workload_namespace": team, "kueue_wait_timeout": timeout}
            return cluster.ansible.playbook("playbooks/submit.yml", variables, fails=fails).result("workload and wait")

        try:
            first, again = submit(job("first", "100m")), submit(job("first", "100m"))
            assert (first["changed"], first["state"], first["cluster_queue"]) == (True, "admitted", team)
            assert (again["changed"], again["state"]) == (False, "admitted")
            second = submit(job("second", "50m"), timeout=10, fails=True)
            assert second["state"] == "pending"
            assert f"insufficient unused quota for cpu in flavor {team}" in second["msg"]
        finally:
            for name in ("second", "first"):
                cluster.api.delete("Job", name, team)
