"""Every part must see the same Kueue, whatever it is called and whatever else bears its name."""

import json

import pytest
import yaml

from plugins.module_utils._k8s.errors import ClusterError
from plugins.module_utils._snapshot.reading import read_snapshot
from plugins.modules import install_info, kueue_config, uninstall, upstream_release, workload
from plugins.plugin_utils._inputs.installation import read_installation
from plugins.plugin_utils._inputs.snapshots import parse_snapshot
from tests.integration.installing import PATIENT, brisk, refusal, release_file
from tests.integration.planned_writes import client_for
from tests.integration.planned_writes import workload as bare_workload
from tests.sandbox.in_process import call
from tests.sandbox.objects import deployment, manifest, namespace
from tests.sandbox.programs import ROOT

KEY, PRIVATE = "controller_manager_config.yaml", "nobody-may-see-this"
POD = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/train"}]}


def kueue_named(prefix, home, version, labels=None):
    labels = labels or {"app.kubernetes.io/name": "kueue"}
    controller = deployment(f"{prefix}-controller-manager", home, f"example.com/kueue:v{version}", labels=labels)
    controller["spec"]["template"]["spec"]["volumes"] = [
        {"name": "cert", "secret": {"secretName": PRIVATE}},
        {"name": "config", "configMap": {"name": f"{prefix}-manager-config"}},
    ]
    config = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "integrations": {"frameworks": ["batch/job", "deployment"]},
    }
    data = {KEY: yaml.safe_dump(config), "password": PRIVATE}
    return namespace(home), controller, manifest("ConfigMap", f"{prefix}-manager-config", home, data=data)


def webhooks_of(prefix, home):
    webhook = {
        "name": "mworkload.kb.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": home, "name": f"{prefix}-webhook-service"}},
    }
    return manifest("MutatingWebhookConfiguration", f"{prefix}-mutating-webhook-configuration", webhooks=[webhook])


@pytest.fixture
def helm(new_cluster):
    """As after `helm install prod` into the namespace gpus."""
    cluster = brisk(new_cluster(crds=["kueue-0.18"]))
    cluster.api.apply(*kueue_named("prod-kueue", "gpus", "0.16.6"), webhooks_of("prod-kueue", "gpus"))
    cluster.stand_in.settle()
    return cluster


def installation_of(client):
    return read_installation(parse_snapshot(read_snapshot(client).text))


def test_a_plan_sees_the_setting_that_kueue_config_changed_under_helms_names(helm, ansible):
    run = ansible.tasks(
        [
            {"gpuops.kueue.kueue_config": {"preemption_policy": "FairSharing", **PATIENT}},
            {"gpuops.kueue.quota_plan": {"layout": {"teams": []}}},
        ]
    )
    seen = run.result("quota_plan")["plan"]["cluster"]
    assert (seen["preemption_policy"], seen["kueue_version"]) == ("FairSharing", "0.16")


def test_helms_name_override_leaves_the_chart_to_know_it_by(new_cluster):
    cluster = brisk(new_cluster(crds=["kueue-0.18"]))
    labels = {"app.kubernetes.io/name": "queues", "control-plane": "controller-manager"}
    cluster.api.apply(*kueue_named("prod-queues", "gpus", "0.16.6", labels | {"helm.sh/chart": "kueue-0.16.6"}))
    cluster.api.apply(*kueue_named("a-viz", "viz", "0.14.8", labels | {"helm.sh/chart": "kueue-viz-0.1.0"}))
    cluster.stand_in.settle()
    call(kueue_config, cluster, preemption_policy="FairSharing", **PATIENT)
    installation = installation_of(client_for(cluster))
    assert (installation.version, installation.fair_sharing, installation.assumed) == ((0, 16), True, ())


def test_a_look_alike_is_neither_configured_nor_believed(helm):
    helm.api.apply(*kueue_named("kueue", "a-user", "0.14.8"))
    helm.stand_in.settle()
    audit = helm.audit()
    call(kueue_config, helm, preemption_policy="FairSharing", **PATIENT)
    assert audit.changes == [
        "patch configmaps/gpus/prod-kueue-manager-config",
        "patch deployments/gpus/prod-kueue-controller-manager",
    ]
    assert call(install_info, helm)["scheduler"]["version"] == "0.16"
    installation = installation_of(client_for(helm))
    assert (installation.version, installation.fair_sharing, installation.assumed) == ((0, 16), True, ())


def test_a_snapshot_takes_only_the_settings_and_needs_no_right_beyond_the_examples(helm):
    (rules,) = [
        each["rules"]
        for each in yaml.safe_load((ROOT / "examples/aap/rbac.yml").read_text())["items"]
        if (each["kind"], each["metadata"]["name"]) == ("ClusterRole", "gpu-queues-plan")
    ]
    planner = client_for(helm, api_key=helm.account("planner", rules))
    assert read_snapshot(planner).summary["unreadable"] == {}
    assert installation_of(planner).version == (0, 16)
    assert "fair_sharing" in installation_of(planner).assumed

    next(rule for rule in rules if rule["resources"] == ["configmaps"])["resourceNames"] += [
        "prod-kueue-manager-config"
    ]
    text = read_snapshot(client_for(helm, api_key=helm.account("named", rules))).text
    assert read_installation(parse_snapshot(text)).assumed == ()
    assert json.loads(text)["format"] == 2
    assert PRIVATE not in text


def test_a_malformed_configuration_is_not_read_and_not_rewritten(helm):
    helm.api.patch("ConfigMap", "prod-kueue-manager-config", {"data": {KEY: "integrations: 4"}}, "gpus")
    assert "frameworks" in installation_of(client_for(helm)).assumed
    assert "no valid value for integrations" in refusal(kueue_config, helm, frameworks=["Pod"])


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (manifest("Pod", "plain", "team", apiVersion="v1", spec=POD), "framework Pod is off"),
        (
            manifest("Job", "j", "gpus", apiVersion="batch/v1", spec={"template": {"spec": POD}}),
            "ignores namespace gpus",
        ),
    ],
)
def test_a_job_that_upstream_kueue_passes_over_by_default_is_not_submitted(helm, job, words):
    queues = [manifest("LocalQueue", "queue", name, spec={"clusterQueue": "cq"}) for name in ("team", "gpus")]
    helm.api.apply(namespace("team"), *queues)
    with pytest.raises(ClusterError, match=words):
        call(workload, helm, definition=job, wait=False)


def test_unfinished_work_stops_the_removal_of_our_release_after_another_kueue_took_its_webhooks(new_cluster, tmp_path):
    cluster = brisk(new_cluster())
    call(upstream_release, cluster, name="kueue", manifest=release_file(tmp_path), **PATIENT)
    cluster.api.discover()
    cluster.api.apply(*kueue_named("kueue", "elsewhere", "0.18.6"), webhooks_of("kueue", "elsewhere"))
    cluster.api.apply(namespace("team"), bare_workload("train", "team"))

    assert "There are 1 unfinished Workloads" in refusal(uninstall, cluster, confirm=True, **PATIENT)


def test_an_upstream_release_is_found_beside_an_operators_controller(new_cluster):
    cluster = new_cluster(rhbok="1.4")
    cluster.api.apply(*kueue_named("kueue", "elsewhere", "0.16.6"))

    said = refusal(install_info, cluster, method="olm")

    assert "installed as Deployment/elsewhere/kueue-controller-manager" in said
