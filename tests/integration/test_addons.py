"""KueueViz and the AppWrapper controller. No pod runs here, so this shows what is written, not that it works."""

import json

import pytest
import yaml

from tests.sandbox.crd_sets import crds_of
from tests.sandbox.objects import deployment, manifest, namespace
from tests.sandbox.programs import ROOT
from tests.sandbox.waiting import eventually

VIZ = "kueue-viz"


def role(name, **variables):
    variables = {f"{name}_{key}": value for key, value in variables.items()}
    return {"ansible.builtin.include_role": {"name": f"gpuops.kueue.{name}"}, "vars": variables}


def may(cluster, account, verb, group, resource):
    attributes = {"verb": verb, "group": group, "resource": resource}
    review = {"spec": {"user": f"system:serviceaccount:{account}", "resourceAttributes": attributes}}
    return cluster.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"][
        "allowed"
    ]


def container_of(cluster, part):
    container = cluster.api.get("Deployment", f"kueueviz-{part}", VIZ)["spec"]["template"]["spec"]["containers"][0]
    return container["image"], {variable["name"]: variable["value"] for variable in container["env"]}


def write_appwrapper_release(path):
    """The shape of the release's install.yaml, with no controller in it."""
    objects = [
        namespace("appwrapper-system"),
        *crds_of("appwrapper"),
        manifest("ServiceAccount", "appwrapper-controller-manager", "appwrapper-system", apiVersion="v1"),
        deployment("appwrapper-controller-manager", "appwrapper-system"),
    ]
    path.write_text("\n---\n".join(map(json.dumps, objects)))
    return str(path)


def test_kueueviz_is_private_until_routes_are_asked_for_and_can_be_removed(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4")
    backend = f"{VIZ}:kueueviz-backend"
    run = ansible.tasks([role("kueue_viz", routes=True, domain="apps.example.com")])
    assert run.result("how to reach")["msg"] == ["Open https://kueueviz-kueue-viz.apps.example.com"]
    assert "skipping" not in run.output
    assert container_of(cluster, "backend") == (
        "registry.k8s.io/kueue/kueueviz-backend:v0.18.6",
        {
            "KUEUEVIZ_ALLOWED_ORIGINS": "https://kueueviz-kueue-viz.apps.example.com",
            "KUEUEVIZ_AUTH_MODE": "TokenReview",
        },
    )
    host = cluster.api.get("Route", "kueueviz-backend", VIZ)["spec"]["host"]
    assert (
        f'"VITE_WEBSOCKET_URL": "wss://{host}"'
        in cluster.api.get("ConfigMap", "kueueviz-frontend", VIZ)["data"]["env.js"]
    )
    assert may(cluster, backend, "create", "authentication.k8s.io", "tokenreviews")
    assert may(cluster, backend, "watch", "kueue.x-k8s.io", "workloadpriorityclasses")
    assert not may(cluster, backend, "update", "kueue.x-k8s.io", "clusterqueues")
    assert not may(cluster, f"{VIZ}:default", "list", "kueue.x-k8s.io", "workloads")

    audit = cluster.audit()
    run = ansible.tasks([role("kueue_viz", version="0.18.6"), role("kueue_viz", version="0.18.6")])
    assert [result["changed"] for result in run.results("objects")] == [True, True, False, False]
    assert len(run.results("quota_plan")) == 2  # a role's second turn in a play has its gate too
    assert audit.changes[0].startswith("delete routes/")
    assert "port-forward service/kueueviz-backend 8080:8080" in run.result("how to reach")["msg"][0]
    assert cluster.api.list("Route") == []
    assert [policy["spec"].get("ingress") for policy in cluster.api.list("NetworkPolicy", VIZ)] == [None]
    assert container_of(cluster, "frontend")[1]["REACT_APP_WEBSOCKET_URL"] == "ws://localhost:8080"

    assert "skipping" not in ansible.tasks([role("kueue_viz", state="absent")]).output
    assert cluster.api.list("Deployment", VIZ) == []
    assert cluster.api.get("ClusterRoleBinding", "queue-dashboard") is None
    assert "deletionTimestamp" not in cluster.api.get("Namespace", VIZ)["metadata"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"domain": "apps.example.com"}, "KueueViz 0.14.8 has no login"),
        ({"version": "0.18.6"}, "need kueue_viz_domain"),
    ],
)
def test_routes_are_refused_without_a_login_or_a_domain(new_cluster, ansible, variables, message):
    audit = new_cluster(rhbok="1.2").audit()
    assert message in ansible.tasks([role("kueue_viz", routes=True, **variables)], fails=True).failure["msg"]
    assert audit.writes == []


def test_appwrapper_gets_its_controller_its_rights_and_its_framework(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.2", frameworks=["BatchJob"])
    install = role("kueue_appwrapper", manifest=write_appwrapper_release(tmp_path / "install.yaml"))
    controller = "appwrapper-system:appwrapper-controller-manager"
    assert ansible.tasks([install]).changed == 2
    assert cluster.api.get("Kueue", "cluster")["spec"]["config"]["integrations"]["frameworks"] == [
        "BatchJob",
        "AppWrapper",
    ]

    eventually(lambda: may(cluster, controller, "create", "leaderworkerset.x-k8s.io", "leaderworkersets"))

    audit = cluster.audit()
    assert ansible.tasks([install], extra_vars={"kueue_appwrapper_wrapped_kinds": []}).changed == 1
    assert audit.changes == ["patch clusterroles/appwrapper-wrapped-kinds"]
    assert not cluster.api.get("ClusterRole", "appwrapper-wrapped-kinds")["rules"]


def test_site_yml_brings_the_optional_parts_to_a_bare_cluster(new_cluster, ansible, tmp_path):
    cluster = new_cluster(olm=True)
    variables = yaml.safe_load((ROOT / "examples/addons/vars.yml").read_text())
    variables["kueue_appwrapper_manifest"] = write_appwrapper_release(tmp_path / "install.yaml")
    audit = cluster.audit()
    checked = ansible.playbook("playbooks/site.yml", variables, check=True)
    assert checked.changed
    assert audit.writes == []

    run = ansible.playbook("playbooks/site.yml", variables)
    assert "skipping" not in checked.output + run.output
    modules = [task.action.rpartition(".")[2] for task in run.tasks if task.action.startswith("gpuops.")]
    assert modules[-6:] == ["quota_plan", "objects", "checkpoint", "quota_plan", "objects", "objects"]
    frameworks = cluster.api.get("Kueue", "cluster")["spec"]["config"]["integrations"]["frameworks"]
    assert {"AppWrapper", "LeaderWorkerSet"} <= set(frameworks)
    assert cluster.api.get("Deployment", "appwrapper-controller-manager", "appwrapper-system")
    assert container_of(cluster, "frontend")[0].endswith(":v0.18.6")
    assert [change for change in audit.changes if "kueues/" in change] == ["create kueues/cluster"]
