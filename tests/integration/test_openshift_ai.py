import pytest
import yaml

from plugins.module_utils._k8s.errors import BadInput, ClusterError, NotInstalled, TimedOut
from plugins.module_utils._k8s.kinds import MANAGED_LABEL, OWNER_LABEL
from plugins.modules import openshift_ai
from tests.sandbox.in_process import call
from tests.sandbox.objects import manifest, namespace, node
from tests.sandbox.programs import ROOT

APPLICATIONS = "redhat-ods-applications"
UNUSED = "openshift-ai-unused"
EXAMPLE = yaml.safe_load((ROOT / "examples/openshift-ai/vars.yml").read_text())
PROFILE = {"name": "small", "local_queue": "default", "resources": {"cpu": {"default": 0.5, "max": 4}}}


def add_team(cluster):
    """Its LocalQueue has the name that OpenShift AI would use."""
    flavor = {"name": "cpus", "resources": [{"name": "cpu", "nominalQuota": "4"}]}
    spec = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavor]}]}
    cluster.api.apply(
        node("gpu-1", gpus=8),
        manifest("ResourceFlavor", "cpus", spec={}),
        manifest("ClusterQueue", "team-a-cq", spec=spec),
        namespace("team-a"),
        manifest("LocalQueue", "default", "team-a", spec={"clusterQueue": "team-a-cq"}),
        namespace("team-a", managed=True),
    )
    return cluster


def open_ways(cluster):
    """Each LocalQueue that leads to a ClusterQueue that admits."""
    cluster.stand_in.settle()
    return {
        f"{queue['metadata']['namespace']}/{queue['metadata']['name']}": queue["spec"]["clusterQueue"]
        for queue in cluster.api.list("LocalQueue")
        if cluster.api.get("ClusterQueue", queue["spec"]["clusterQueue"])["spec"].get("stopPolicy") != "Hold"
    }


def with_operators_queues(cluster):
    add_team(cluster).api.apply(namespace("busy", managed=True), namespace("idle", managed=True))
    result = call(openshift_ai, cluster, queues="operator_managed")
    assert "bypasses the quotas of team-a-cq" in result["warnings"][0]
    assert open_ways(cluster) == {"team-a/default": "team-a-cq", "busy/default": "default", "idle/default": "default"}
    return cluster


@pytest.mark.parametrize(("release", "rhbok"), [("2.25", "1.1"), ("3.4", "1.4"), ("3.5", "1.4")])
def test_self_managed_leaves_no_way_around_the_teams_quota(new_cluster, real_crds, release, rhbok):
    cluster = add_team(new_cluster(rhbok=rhbok, openshift_ai=release))
    components = cluster.api.get("DataScienceCluster", "default-dsc")["spec"]["components"]
    cluster.api.delete("DataScienceCluster", "default-dsc")
    cluster.api.apply(manifest("DataScienceCluster", "ours", spec={"components": components}), namespace("old"))
    cluster.api.delete("DSCInitialization", "default-dsci")
    cluster.api.create(manifest("DSCInitialization", "ours", spec={"applicationsNamespace": "apps"}))
    cluster.stand_in.settle()
    dashboard = cluster.api.get("OdhDashboardConfig", "odh-dashboard-config", "apps")["spec"]
    options = {"projects": ["old"], "hardware_profiles": [PROFILE]}

    audit = cluster.audit()
    foretold = call(openshift_ai, cluster, check=True, **options)
    assert audit.writes == []
    result = call(openshift_ai, cluster, **options)
    assert (result["changes"], result["ready"]) == (foretold["changes"], True)
    assert any("hides hardware profiles" in warning for warning in result["warnings"]) == (release == "2.25")

    cluster.api.apply(namespace("later", managed=True))
    assert open_ways(cluster) == {"team-a/default": "team-a-cq"}
    assert cluster.api.get("LocalQueue", "default", "later") is None
    assert cluster.api.get("ClusterQueue", "default") is None
    assert (cluster.api.get("ClusterQueue", UNUSED) is None) == (release == "3.5")
    assert cluster.api.list("ClusterQueue", labels=OWNER_LABEL) == []
    assert cluster.api.get("Namespace", "old")["metadata"]["labels"][MANAGED_LABEL] == "true"
    dashboard["dashboardConfig"]["disableKueue"] = False
    assert cluster.api.get("OdhDashboardConfig", "odh-dashboard-config", "apps")["spec"] == dashboard
    assert cluster.api.get("HardwareProfile", "small", "apps")["spec"] == {
        "identifiers": [
            {
                "identifier": "cpu",
                "displayName": "CPU",
                "resourceType": "CPU",
                "minCount": "500m",
                "defaultCount": "500m",
                "maxCount": 4,
            }
        ],
        "scheduling": {"type": "Queue", "kueue": {"localQueueName": "default"}},
    }

    audit = cluster.audit()
    assert not call(openshift_ai, cluster, **options)["changed"]
    assert audit.writes == []


@pytest.mark.parametrize("release", ["3.5", "3.4"])
def test_an_idle_default_queue_is_closed_and_can_be_opened_again(new_cluster, real_crds, release):
    cluster = with_operators_queues(new_cluster(rhbok="1.4", openshift_ai=release))
    before = open_ways(cluster)
    unstamped = {"metadata": {"labels": {"platform.opendatahub.io/part-of": None}}}
    cluster.api.patch("ClusterQueue", "default", unstamped)
    cluster.api.patch("LocalQueue", "default", unstamped, "idle")
    call(openshift_ai, cluster)
    assert open_ways(cluster) == {"team-a/default": "team-a-cq"}
    assert cluster.api.get("LocalQueue", "default", "idle") is None
    assert not call(openshift_ai, cluster)["changed"]

    call(openshift_ai, cluster, queues="operator_managed")
    assert open_ways(cluster) == before
    assert cluster.api.get("ClusterQueue", UNUSED) is None
    assert not call(openshift_ai, cluster, queues="operator_managed")["changed"]


def test_work_in_the_default_queue_is_never_stopped_unasked(new_cluster):
    cluster = with_operators_queues(new_cluster(rhbok="1.4", openshift_ai="3.4"))
    pod_set = {"name": "main", "count": 1, "template": {"spec": {"containers": [{"name": "main"}]}}}
    cluster.api.create(manifest("Workload", "notebook", "busy", spec={"queueName": "default", "podSets": [pod_set]}))
    audit = cluster.audit()
    with pytest.raises(ClusterError, match=r"in use by Workload/busy/notebook.*existing_default_queue"):
        call(openshift_ai, cluster)
    assert audit.writes == []

    assert "kept open" in call(openshift_ai, cluster, existing_default_queue="keep")["warnings"][0]
    cluster.api.apply(namespace("later", managed=True))
    assert open_ways(cluster) == {"team-a/default": "team-a-cq", "busy/default": "default", "idle/default": "default"}

    closed = call(openshift_ai, cluster, existing_default_queue="close")
    assert closed["changes"] == ["patch ClusterQueue/default", "delete LocalQueue/idle/default"]
    assert "Workload/busy/notebook still use it" in closed["warnings"][0]
    cluster.api.delete("Workload", "notebook", "busy")
    assert call(openshift_ai, cluster)["changes"] == ["delete LocalQueue/busy/default"]


def test_a_default_queue_that_is_the_only_one_or_somebodys_own_stays_open(new_cluster):
    cluster = new_cluster(rhbok="1.4", openshift_ai="3.4")
    cluster.api.apply(node("cpu-1"), namespace("project", managed=True))
    call(openshift_ai, cluster, queues="operator_managed", default_cluster_queue="all", default_local_queue="shared")
    assert open_ways(cluster) == {"project/shared": "all"}
    assert "stays open while there is no other queue" in call(openshift_ai, cluster)["warnings"][0]

    assert "patch ClusterQueue/all" in call(openshift_ai, add_team(cluster), check=True)["changes"]
    cluster.api.patch("ClusterQueue", "all", {"spec": {"cohortName": "everyone"}})
    assert not call(openshift_ai, cluster)["changed"]


def test_a_placeholder_that_the_operator_made_again_is_closed_again(new_cluster):
    cluster = add_team(new_cluster(rhbok="1.4", openshift_ai="3.4"))
    call(openshift_ai, cluster)
    cluster.api.delete("ClusterQueue", UNUSED)
    assert open_ways(cluster)[f"team-a/{UNUSED}"] == UNUSED
    assert call(openshift_ai, cluster)["changes"] == [f"patch ClusterQueue/{UNUSED}"]
    assert open_ways(cluster) == {"team-a/default": "team-a-cq"}


def test_profiles_are_checked_first_then_taken_over_and_removed(new_cluster):
    cluster = add_team(new_cluster(rhbok="1.4", openshift_ai="3.4"))
    audit = cluster.audit()
    with pytest.raises(BadInput, match=r"did you mean team-a.*at most 4 cpu in flavor cpus, and the profile allows 5"):
        call(openshift_ai, cluster, projects=["team_a"], hardware_profiles=[{**PROFILE, "resources": {"cpu": 5}}])
    assert audit.writes == []

    by_node = {"scheduling": {"type": "Node", "node": {"nodeSelector": {"a": "b"}}}}
    cluster.api.apply(manifest("HardwareProfile", "small", APPLICATIONS, spec=by_node))
    call(openshift_ai, cluster, hardware_profiles=[PROFILE])
    scheduling = cluster.api.get("HardwareProfile", "small", APPLICATIONS)["spec"]["scheduling"]
    assert scheduling == {"type": "Queue", "kueue": {"localQueueName": "default"}}
    gone = call(openshift_ai, cluster, hardware_profiles=[{"name": "small", "state": "absent"}])
    assert gone["changes"] == [f"delete HardwareProfile/{APPLICATIONS}/small"]


def test_a_ready_condition_about_earlier_settings_does_not_count(new_cluster):
    cluster = new_cluster(rhbok="1.4", openshift_ai="3.4")
    call(openshift_ai, cluster, queues="operator_managed")
    cluster.stand_in.pause("openshift-ai")
    with pytest.raises(TimedOut, match="about earlier settings") as failure:
        call(openshift_ai, cluster, wait_timeout=0)
    assert failure.value.result["changes"][-1] == "patch DataScienceCluster/default-dsc"


def test_default_queue_names_are_checked_even_without_openshift_ai(new_cluster):
    cluster = new_cluster()
    with pytest.raises(BadInput, match="Set queues to operator_managed"):
        call(openshift_ai, cluster, default_local_queue="shared")
    with pytest.raises(BadInput, match="default_cluster_queue: 'Shared GPUs' is not a name"):
        call(openshift_ai, cluster, queues="operator_managed", default_cluster_queue="Shared GPUs")


def test_without_kueue_only_check_mode_works(new_cluster):
    cluster = new_cluster(openshift_ai="3.4")
    audit = cluster.audit()
    assert call(openshift_ai, cluster, check=True)["changed"]
    with pytest.raises(NotInstalled, match="Install it first"):
        call(openshift_ai, cluster)
    assert audit.writes == []


def test_the_role_skips_a_cluster_without_openshift_ai(new_cluster, ansible):
    audit = new_cluster().audit()
    run = ansible.tasks([{"ansible.builtin.include_role": {"name": "gpuops.kueue.kueue_openshift_ai"}}])
    assert "OpenShift AI is skipped" in run.result("Say what was skipped")["msg"][0]
    assert (run.changed, audit.writes, "skipping" in run.output) == (0, [], False)


def test_site_yml_checks_profiles_against_the_queues_that_it_is_about_to_make(new_cluster, ansible):
    cluster = new_cluster(olm=True, openshift_ai="3.4")
    cluster.api.apply(node("gpu-1", gpus=8), node("cpu-1"))
    too_large = [{**EXAMPLE["kueue_openshift_ai_hardware_profiles"][0], "resources": {"nvidia.com/gpu": 3}}]
    audit = cluster.audit()
    refused = ansible.playbook(
        "playbooks/site.yml", {**EXAMPLE, "kueue_openshift_ai_hardware_profiles": too_large}, fails=True
    )
    assert "team-a-cq can get at most 2 nvidia.com/gpu" in refused.failure["msg"]
    assert audit.writes == []

    ansible.playbook("playbooks/site.yml", EXAMPLE)
    assert open_ways(cluster) == {"team-a/local-queue": "team-a-cq"}
    assert cluster.api.get("HardwareProfile", "queued-gpu", APPLICATIONS)
    frameworks = cluster.api.get("Kueue", "cluster")["spec"]["config"]["integrations"]["frameworks"]
    assert {"BatchJob", "StatefulSet", "RayCluster", "PyTorchJob"} <= set(frameworks)

    audit = cluster.audit()
    again = ansible.playbook("playbooks/site.yml", {**EXAMPLE, "kueue_prune": True})
    assert (again.changed, audit.writes) == (0, [])
    assert [one["code"] for one in again.result("quota_plan")["plan"]["findings"]] == ["gpus-in-no-quota"]  # 2 of 8
