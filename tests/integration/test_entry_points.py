"""The roles' entry points in a playbook of one's own: every plan first, and then every write."""

from tests.integration.installing import brisk, kueue_config_of
from tests.integration.test_addons import write_appwrapper_release
from tests.integration.test_openshift_ai import APPLICATIONS, EXAMPLE
from tests.sandbox.objects import node

ENTRY_POINTS = (
    "lws/plan appwrapper/plan openshift_ai/plan operator/plan viz/plan gpu_nodes/plan queues/plan openshift_ai/check "
    "lws/install operator/install gpu_nodes/main queues/apply appwrapper/main viz/main openshift_ai/main"
)
# As site.yml of release 1.0 joined them.
PLAY = {
    "vars": {
        "__kueue_operator_needed_frameworks": (
            "{{ kueue_lws_frameworks + kueue_appwrapper_frameworks + kueue_openshift_ai_frameworks }}"
        ),
        "__kueue_operator_welcome_frameworks": "{{ kueue_openshift_ai_frameworks_if_available }}",
        "kueue_queues_scheduler": "{{ kueue_operator_scheduler }}",
        "kueue_queues_upcoming": "{{ kueue_gpu_nodes_upcoming }}",
    }
}


def test_they_check_and_install_a_bare_cluster_in_the_order_of_release_1_0(new_cluster, ansible, tmp_path):
    cluster = brisk(new_cluster(olm=True, openshift_ai="3.4"))
    cluster.api.apply(node("gpu-1", gpus=8), node("cpu-1"))
    variables = EXAMPLE | {"kueue_appwrapper_manifest": write_appwrapper_release(tmp_path / "install.yaml")}
    tasks = [
        {"ansible.builtin.include_role": {"name": f"gpuops.kueue.kueue_{role}", "tasks_from": entry}}
        for role, entry in (one.split("/") for one in ENTRY_POINTS.split())
    ]
    audit = cluster.audit()
    ansible.tasks(tasks, play=PLAY, extra_vars=variables, check=True)
    assert audit.writes == []

    ansible.tasks(tasks, play=PLAY, extra_vars=variables)
    assert [change for change in audit.changes if "kueues" in change] == ["create kueues/cluster"]
    assert {"LeaderWorkerSet", "AppWrapper", "StatefulSet"} <= {*kueue_config_of(cluster)["integrations"]["frameworks"]}
    assert cluster.api.get("HardwareProfile", "queued-gpu", APPLICATIONS)
