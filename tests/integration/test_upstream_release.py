import pytest

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from plugins.module_utils._kueue.releases import NEWER_KUEUE, parse_version
from plugins.modules import install_info, kueue_config, uninstall, upstream_release
from tests.integration.installing import (
    PATIENT,
    Killed,
    brisk,
    dying_client,
    one_write_at_a_time,
    refusal,
    release_file,
    release_objects,
    upstream_config_of,
)
from tests.integration.planned_writes import flavor, queue
from tests.sandbox.in_process import call
from tests.sandbox.objects import manifest, namespace


def controller(cluster):
    return cluster.api.get("Deployment", "kueue-controller-manager", "kueue-system")


def test_settings_restart_kueue_and_outlive_a_new_release(new_cluster, tmp_path):
    cluster = brisk(new_cluster())
    call(upstream_release, cluster, name="kueue", manifest=release_file(tmp_path, version="0.17.2"), **PATIENT)
    fair = {"preemption_policy": "FairSharing", "frameworks": ["Deployment"], **PATIENT}
    with pytest.raises(Killed):
        call(kueue_config, cluster, client=dying_client(cluster, 1), **fair)
    assert controller(cluster)["metadata"]["generation"] == 1
    assert call(kueue_config, cluster, **fair)["changed"]
    assert controller(cluster)["status"]["observedGeneration"] == 2
    assert not call(kueue_config, cluster, **fair)["changed"]
    config = upstream_config_of(cluster)
    assert config["integrations"]["frameworks"] == ["batch/job", "deployment", "pod"]
    assert config["clientConnection"] == {"qps": 50}

    newer = release_file(tmp_path)
    preview = call(install_info, cluster, upgrade=True, manifest=newer)
    assert (preview["pending"], preview["scheduler"]["version"]) == (["release"], "0.18")
    assert any("from 0.17.2 to 0.18.6" in line for line in preview["summary"])
    assert call(upstream_release, cluster, name="kueue", manifest=newer, **PATIENT)["version"] == "0.18.6"
    assert upstream_config_of(cluster) == config
    assert call(install_info, cluster, manifest=newer, preemption_policy="FairSharing")["pending"] == []

    for file, words in [
        (release_file(tmp_path, version="0.17.2"), "Give a newer manifest"),
        (release_file(tmp_path, "lws"), "no Deployment kueue-controller-manager"),
        (str(tmp_path / "missing.yaml"), "missing.yaml"),
    ]:
        assert words in refusal(upstream_release, cluster, name="kueue", manifest=file)


def test_a_kueue_that_was_there_is_configured_but_neither_replaced_nor_removed(new_cluster, tmp_path):
    cluster = brisk(new_cluster(olm=True))
    cluster.api.apply(*release_objects("kueue", "0.17.2"))
    cluster.stand_in.settle()
    preview = call(install_info, cluster, manifest=release_file(tmp_path), frameworks=["Pod"])
    assert (preview["method"], preview["pending"], preview["scheduler"]["version"]) == (
        "manifest",
        ["settings"],
        "0.17",
    )
    assert "left alone" in preview["warnings"][0]
    assert "would add a second" in refusal(install_info, cluster, method="olm")
    assert not call(uninstall, cluster, confirm=True)["changed"]


def test_uninstall_takes_the_release_and_spares_a_namespace_that_was_there(new_cluster, tmp_path):
    cluster = brisk(new_cluster())
    cluster.api.apply(namespace("kueue-system"))
    for name in ("kueue", "lws"):
        call(upstream_release, cluster, name=name, manifest=release_file(tmp_path, name), **PATIENT)
    cluster.api.discover()
    cluster.api.apply(flavor(), queue("team"))
    cluster.stand_in.settle()
    one_write_at_a_time(uninstall, cluster, confirm=True, **PATIENT)
    cluster.stand_in.settle()
    assert cluster.api.list("CustomResourceDefinition") == cluster.api.list("Deployment") == []
    assert cluster.api.get("Namespace", "lws-system") is None
    assert cluster.api.get("Namespace", "kueue-system")["status"]["phase"] == "Active"


def test_an_upgrade_to_a_release_that_states_no_version_is_planned_as_newer_than_the_model(new_cluster, tmp_path):
    cluster = brisk(new_cluster())
    call(upstream_release, cluster, name="kueue", manifest=release_file(tmp_path))
    preview = call(install_info, cluster, upgrade=True, manifest=release_file(tmp_path, version="-nightly"))
    assert (preview["pending"], parse_version(preview["scheduler"]["version"])) == (["release"], NEWER_KUEUE)


def test_an_upgrade_gates_the_restart_that_a_broken_run_left_out(new_cluster, ansible, tmp_path):
    cluster, release = brisk(new_cluster()), release_file(tmp_path)
    call(upstream_release, cluster, name="kueue", manifest=release)
    unrolled = {"metadata": {"annotations": {"gpuops.kueue/config-revision": "1"}}}
    cluster.api.patch("ConfigMap", "kueue-manager-config", unrolled, "kueue-system")
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "x"}]}
    overlooked = manifest("Job", "train", "lab", labels={QUEUE_LABEL: "gone"}, spec={"template": {"spec": pod}})
    cluster.api.apply(namespace("lab", managed=True), overlooked)
    audit = cluster.audit()
    run = ansible.playbook("playbooks/upgrade.yml", {"kueue_operator_manifest": release}, fails=True)
    assert ("Job/lab/train" in run.failure["msg"], audit.writes) == (True, [])
