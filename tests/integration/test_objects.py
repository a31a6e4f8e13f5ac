"""The form of the objects module that roles use."""

import copy
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml

from plugins.module_utils._k8s.errors import BadInput, Forbidden, NotInstalled, Rejected, TimedOut
from plugins.module_utils._manifests.applying import ensure_absent, ensure_present
from plugins.module_utils._manifests.loading import load_manifests
from tests.integration.planned_writes import RBAC, client_for
from tests.sandbox.objects import deployment, manifest, namespace

PASSWORD = "nobody-may-see-this"
SCHEMA = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
CRD = manifest(
    "CustomResourceDefinition",
    "widgets.example.com",
    apiVersion="apiextensions.k8s.io/v1",
    spec={
        "group": "example.com",
        "scope": "Namespaced",
        "preserveUnknownFields": False,
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": SCHEMA}],
    },
    status={"storedVersions": []},
)
WIDGET = manifest("Widget", "one", "system", apiVersion="example.com/v1", spec={"size": 1})
SECRET = manifest("Secret", "login", "system", apiVersion="v1", stringData={"password": PASSWORD})
CONTROLLER = deployment(
    "controller",
    "system",
    env=[{"name": "A", "value": "1"}, {"name": "EMPTY", "value": ""}],
    ports=[{"containerPort": 9443}],
    resources={"limits": {"cpu": 2, "memory": "2048Mi"}, "requests": {"cpu": 0.5}},
)
AGGREGATED = manifest(
    "ClusterRole",
    "widget-admin",
    "ignored",
    apiVersion=f"{RBAC}/v1",
    aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"widgets": "true"}}]},
    rules=[],
)
HOOK = {
    "name": "widgets.example.com",
    "admissionReviewVersions": ["v1"],
    "sideEffects": "None",
    "clientConfig": {"caBundle": "Cg==", "service": {"name": "hooks", "namespace": "system"}},
}
WEBHOOKS = manifest(
    "ValidatingWebhookConfiguration", "widgets", apiVersion="admissionregistration.k8s.io/v1", webhooks=[HOOK]
)


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()


@pytest.fixture
def web(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def container_of(obj):
    return obj["spec"]["template"]["spec"]["containers"][0]


def test_a_manifest_is_checked_installed_left_alone_and_removed(cluster, ansible, tmp_path, web):
    (tmp_path / "release.yaml").write_text(yaml.safe_dump_all([WIDGET, WEBHOOKS, None, CONTROLLER, AGGREGATED, CRD]))
    options = {"src": [f"{web}/release.yaml"], "definitions": [SECRET, namespace("system")]}
    task, audit = {"gpuops.kueue.objects": options}, cluster.audit()
    removal = {"gpuops.kueue.objects": {**options, "state": "absent"}}

    run = ansible.tasks([{**task, "check_mode": True}, task, task, removal], diff=True, args=["-vvvv"])

    checked, installed, again, removed = run.results("objects")
    assert [len(result["changes"]) for result in (checked, installed, again, removed)] == [7, 7, 0, 7]
    kinds = [change["kind"] for change in installed["changes"]]
    assert set(kinds[:2]) == {"CustomResourceDefinition", "Namespace"}
    assert kinds[4:] == ["Deployment", "ValidatingWebhookConfiguration", "Widget"]
    assert [write.verb for write in audit.writes] == ["create", *["patch"] * 7, "create", *["delete"] * 7]
    assert "password: (hidden)" in run.output.replace('"', "")
    assert PASSWORD not in run.output
    assert cluster.api.get("Namespace", "system") is None


def test_what_servers_and_controllers_add_is_no_drift(cluster):
    definitions, client = [namespace("system"), CONTROLLER, AGGREGATED, WEBHOOKS, SECRET], client_for(cluster)
    ensure_present(client, definitions)
    hooks, controller = (
        cluster.api.get(WEBHOOKS["kind"], "widgets"),
        cluster.api.get("Deployment", "controller", "system"),
    )
    hooks["webhooks"][0]["clientConfig"]["caBundle"] = "aW5qZWN0ZWQ="
    container_of(controller)["env"].insert(0, {"name": "INJECTED", "value": "1"})
    cluster.api.patch(WEBHOOKS["kind"], "widgets", {"webhooks": hooks["webhooks"]})
    cluster.api.patch("Deployment", "controller", {"spec": controller["spec"]}, "system")
    cluster.api.patch("ClusterRole", "widget-admin", {"rules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}]})
    cluster.api.patch("Secret", "login", {"data": {"tls.crt": "YQ=="}}, "system")
    audit = cluster.audit()

    assert not ensure_present(client, definitions)["changed"]
    assert audit.writes == []


def test_drift_is_mended_and_a_field_taken_out_leaves(cluster):
    client, wanted = client_for(cluster), copy.deepcopy(CONTROLLER)
    wanted["spec"]["template"]["spec"]["tolerations"] = [{"key": "a", "operator": "Exists", "effect": "NoSchedule"}]

    def apply():
        changed = ensure_present(client, [namespace("system"), wanted], wait=False)["changed"]
        assert not ensure_present(client, [wanted], wait=False)["changed"]
        return changed

    apply()
    cluster.api.patch("Deployment", "controller", {"spec": {"replicas": 0}}, "system")
    assert apply()
    del container_of(wanted)["env"][0]
    assert apply()
    del wanted["spec"]["template"]["spec"]["tolerations"][0]["effect"]
    assert apply()

    live = cluster.api.get("Deployment", "controller", "system")
    assert (live["spec"]["replicas"], container_of(live)["env"]) == (1, [{"name": "EMPTY"}])
    assert live["spec"]["template"]["spec"]["tolerations"] == [{"key": "a", "operator": "Exists"}]


def test_an_object_that_was_made_by_other_means_and_matches_is_not_written(cluster):
    cluster.api.apply(namespace("system", managed=True), SECRET)
    audit = cluster.audit()

    assert not ensure_present(client_for(cluster), [namespace("system"), SECRET])["changed"]
    assert audit.writes == []


def test_a_diff_shows_that_a_secret_changes_but_not_to_what(cluster):
    client = client_for(cluster)
    ensure_present(client, [namespace("system"), SECRET])

    (diff,) = ensure_present(client, [{**SECRET, "stringData": {"password": "new"}}], diff=True)["diff"]

    assert (diff["before"]["data"], diff["after"]["data"]) == (
        {"password": "(hidden)"},
        {"password": "(hidden, changed)"},
    )


def test_a_rollout_that_does_not_end_is_described(cluster):
    cluster.stand_in.fail("rollout")

    with pytest.raises(TimedOut, match=r"Deployment/system/controller \(.*0 are available") as failure:
        ensure_present(client_for(cluster), [namespace("system"), CONTROLLER], timeout=2)

    assert len(failure.value.result["changes"]) == 2


@pytest.mark.parametrize(
    ("definitions", "error", "said"),
    [
        ([WIDGET], NotInstalled, "does not serve Widget in example.com/v1"),
        ([SECRET, SECRET], BadInput, "more than once: Secret/system/login"),
        ([CRD, {**WIDGET, "metadata": {"name": "one"}}], BadInput, "Widget/one has no namespace"),
        ([{**SECRET, "stringData": {"pin": 1234}}], BadInput, "stringData is not a mapping of text"),
    ],
)
def test_bad_definitions_stop_the_run_before_its_first_write(cluster, definitions, error, said):
    audit = cluster.audit()

    with pytest.raises(error, match=said):
        ensure_present(client_for(cluster), [namespace("system"), *definitions])

    assert audit.writes == []


def test_an_unknown_field_is_refused_at_once(cluster):
    audit = cluster.audit()

    with pytest.raises(Rejected, match=r"spek.*Nothing was written"):
        ensure_present(client_for(cluster), [{**namespace("system"), "spek": {}}])

    assert [write.verb for write in audit.writes] == ["create", "patch"]


def test_missing_rights_are_named_also_for_kinds_that_are_yet_to_come(cluster):
    rules = [{"apiGroups": ["", "apiextensions.k8s.io"], "resources": ["*"], "verbs": ["get", "create", "patch"]}]
    client, audit = client_for(cluster, api_key=cluster.account("installer", rules)), cluster.audit()

    with pytest.raises(Forbidden, match=r"rights: create widgets.example.com; patch widgets.example.com\."):
        ensure_present(client, [namespace("system"), CRD, WIDGET])

    assert audit.changes == []


def test_a_namespaced_kind_may_have_the_name_of_one_of_kueues(cluster):
    names = {"kind": "Topology", "plural": "topologies"}
    crd = CRD | {"metadata": {"name": "topologies.example.com"}, "spec": CRD["spec"] | {"names": names}}
    topology, client = WIDGET | {"kind": "Topology"}, client_for(cluster)
    ensure_present(client, [namespace("system"), crd, topology])

    assert [ensure_absent(client, [topology])["changed"] for _ in range(2)] == [True, False]


def test_what_was_never_installed_is_absent_already(cluster):
    assert ensure_absent(client_for(cluster), [CRD, WIDGET, SECRET]) == {"changed": False, "changes": []}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "Cannot download .*/release.yaml: HTTP status 404"),
        ("# nothing\n", "holds no objects"),
        ("<html>Sign in</html>", "object 1 has no apiVersion"),
        (json.dumps({"kind": "List", "items": [{**SECRET, "metadata": {}}]}), "has no metadata.name"),
        (f"a: b\nc: {PASSWORD}: d\n", "not valid YAML at line 2"),
    ],
)
def test_a_bad_manifest_is_explained_without_secrets(tmp_path, web, content, said):
    if content:
        (tmp_path / "release.yaml").write_text(content)

    with pytest.raises(BadInput, match=said) as failure:
        load_manifests([f"{web}/release.yaml?token={PASSWORD}"])

    assert PASSWORD not in str(failure.value)
