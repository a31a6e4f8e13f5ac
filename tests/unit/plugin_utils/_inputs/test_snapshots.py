"""Snapshots, what they say about the installation, and the options that go with a plan."""

import json

import pytest
import yaml

from plugins.module_utils._k8s.kinds import Ref
from plugins.module_utils._k8s.selectors import selects
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.installation import override, read_installation
from plugins.plugin_utils._inputs.scenarios import load_guards, load_scenarios
from plugins.plugin_utils._inputs.snapshots import load_snapshot, parse_snapshot
from tests.sandbox.objects import deployment, kueue_resource
from tests.unit.plugin_utils._inputs.loading import group, kueue, only, said, snapshot_of

STATUS = {"conditions": [{"type": "Active", "status": "True"}], "pendingWorkloads": 0}
SAVED = {
    "apiVersion": "gpuops.kueue/v1",
    "kind": "Snapshot",
    "format": 1,
    "cluster": {"id": "1", "server": "https://api.example.com"},
    "served": {"ClusterQueue": "kueue.x-k8s.io/v1beta1"},
    "unreadable": {"Node": "forbidden"},
    "items": [kueue("ClusterQueue", {"cohort": "c", "newer": 1}, api="v1beta1") | {"status": STATUS}],
}


def test_saved_snapshot_reads_as_the_live_one(tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(SAVED))
    snapshot = snapshot_of(str(tmp_path / "saved.json"))
    assert snapshot == parse_snapshot(json.dumps(SAVED))
    queue = snapshot.named("ClusterQueue")["x"]
    assert (queue["spec"]["cohortName"], queue["status"], snapshot.cluster_id) == ("c", STATUS, "1")


def test_what_pods_have_alike_is_in_memory_once(tmp_path):
    def pod(name, cpu):
        spec = {"nodeName": name, "containers": [{"resources": {"requests": {"cpu": cpu}}}]}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "a"}, "spec": spec}

    pods = [pod("a", "1"), pod("b", "1"), pod("c", "2")]
    text = json.dumps(SAVED | {"format": 2, "items": pods}, separators=(",", ":"))
    (tmp_path / "saved.json").write_text(text)
    for snapshot in (parse_snapshot(text), snapshot_of(str(tmp_path / "saved.json"))):
        first, second, _third = read = list(snapshot.of("Pod").values())
        assert read == pods
        assert first["spec"]["containers"] is second["spec"]["containers"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"spec": {"tolerations": "all"}}, "spec.tolerations"), ({"metadata": {"namespace": "a"}}, "metadata.name")],
)
def test_a_damaged_pod_in_a_saved_snapshot_is_an_error_with_its_place(fields, words):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "a"}} | fields
    snapshot, (found,) = load_snapshot([SAVED | {"format": 2, "items": [pod]}], Files())
    assert (found.severity, snapshot.of("Pod")) == ("error", {})
    assert found.place == f"snapshot[0].items[0].{words}"


def test_cluster_may_hold_what_its_webhooks_would_refuse():
    assert snapshot_of(kueue("ClusterQueue", {"resourceGroups": [group(lendingLimit=9), group()]})).of("ClusterQueue")


def test_unquoted_condition_and_time_are_read_as_the_server_writes_them():
    workload = kueue("Workload", {"podSets": [{"count": "2"}]}, namespace="a") | {
        "status": yaml.safe_load(
            "conditions: [{type: Admitted, status: True, lastTransitionTime: 2026-01-01T01:00:00+01:00}]"
        )
    }
    read = snapshot_of(workload).get(Ref("Workload", "a", "x"))
    assert read["spec"]["podSets"] == [{"count": 2}]
    assert list(read["status"]["conditions"][0].values()) == ["Admitted", "True", "2026-01-01T00:00:00Z"]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([SAVED | {"format": 3}], "Upgrade gpuops.kueue"),
        ([SAVED | {"kind": "snapshot"}], "has the kind Snapshot"),
        ([kueue("Workload", {"podSets": [], "queuename": "q"}, namespace="a")], "Use `queueName`"),
        ([kueue("Cohort", {"resourceGroups": [group([""])]})], "flavors[0].name is empty"),
        ([SAVED, SAVED], "second saved snapshot"),
        ([SAVED | {"items": None}], "items must be a list"),
        ([kueue("ClusterQueue", {"cohort": "c"})], "Use `cohortName`"),
        ([kueue("Cohort", {}), kueue("Cohort", {"parentName": "p"})], "twice"),
        ([kueue("Workload", {"podSets": [{"count": "many"}]}, namespace="a")], "podSets[0].count"),
        ([kueue("Workload", {"podSets": []})], "namespace is missing"),
    ],
)
def test_bad_snapshot(entries, words):
    assert words in said(only(load_snapshot(entries, Files())[1]))


def config_map(config, api="v1beta2", namespace="kueue-system"):
    text = yaml.safe_dump({"apiVersion": f"config.kueue.x-k8s.io/{api}", **config})
    metadata = {"name": "kueue-manager-config", "namespace": namespace}
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": metadata,
        "data": {"controller_manager_config.yaml": text},
    }


def controller(image, **container):
    return deployment("kueue-controller-manager", "kueue-system", image, **container)


def csv(version, phase="Succeeded"):
    head = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion"}
    return head | {"metadata": {"name": f"kueue-operator.v{version}", "namespace": "o"}, "status": {"phase": phase}}


def installation_of(*objects):
    return read_installation(snapshot_of(*objects))


@pytest.mark.parametrize(
    ("objects", "version", "assumed"),
    [
        ([csv("1.1.0"), csv("1.0.1", "Deleting")], (0, 12), False),
        ([csv("1.3.0")], (0, 16, 1), False),
        ([csv("1.5.0")], (0, 19), False),
        ([csv("1.9.0")], (0, 20), True),
        ([controller("example.com:5000/kueue/kueue:v0.14.8@sha256:1")], (0, 14), False),
        ([controller("example.com/kueue@sha256:1")], (0, 18), True),
        ([SAVED], (0, 12), True),
        ([SAVED | {"served": SAVED["served"] | {"Topology": "kueue.x-k8s.io/v1beta1"}}], (0, 14), True),
    ],
)
def test_version(objects, version, assumed):
    installation = installation_of(*objects)
    assert (installation.version, "version" in installation.assumed) == (version, assumed)


def test_nothing_to_read_is_the_newest_red_hat_build():
    installation = read_installation(Snapshot())
    assert installation == Installation(assumed=installation.assumed)
    assert {"version", "fair_sharing", "frameworks"} <= set(installation.assumed)


@pytest.mark.parametrize(
    ("api", "section", "on"), [("v1beta2", {}, True), ("v1beta1", {}, False), ("v1beta1", {"enable": True}, True)]
)
def test_fair_sharing_is_switched_as_its_version_does(api, section, on):
    assert installation_of(config_map({"fairSharing": section}, api)).fair_sharing is on


def test_upstream_configuration():
    config = {
        "integrations": {"frameworks": ["batch/job", "ray.io/raycluster"]},
        "resources": {"excludeResourcePrefixes": ["example.com/"], "transformations": [{"input": "a"}]},
        "admissionFairSharing": {},
        "waitForPodsReady": {"blockAdmission": True},
        "featureGates": {"PartialAdmission": False, "LocalQueueMetrics": False, "LendingLimit": True},
    }
    gates = ["--feature-gates=PriorityBoost=true,VisibilityOnDemand=false"]
    decoys = config_map({"fairSharing": {}}, namespace="a-user"), deployment("kueue-controller-manager", "a-user")
    installation = installation_of(*decoys, config_map(config), controller("kueue:v0.18.6", args=gates))
    assert (installation.frameworks, installation.fair_sharing) == ({"BatchJob", "RayCluster"}, False)
    assert (installation.excluded_resource_prefixes, installation.assumed) == (("example.com/",), ())
    assert installation.unmodelled == ("PartialAdmission=false", "PriorityBoost=true")
    assert (installation.transformations, installation.usage_settings) == ((("a", (), False, ""),), (0, 300, ()))
    assert installation.gang_scheduling == "Sequential"
    names = ("team", "kube-system", "kueue-system")
    managed = [selects(installation.managed_namespaces, {"kubernetes.io/metadata.name": name}) for name in names]
    assert managed == [True, False, False]
    assert override(installation, {"namespaces": "all"}) == (installation, [])


def test_kueue_resource_stands_in_for_a_missing_or_broken_config_map():
    resource = kueue_resource(
        preemption={"preemptionPolicy": "FairSharing"}, workloadManagement={"labelPolicy": "None"}
    )
    expected = Installation(
        fair_sharing=True, frameworks=frozenset({"BatchJob"}), manage_jobs_without_queue_name=True, assumed=("version",)
    )
    assert installation_of(resource) == installation_of(resource, config_map({"integrations": 4})) == expected


def test_scheduler_option_replaces_assumptions():
    given = {"version": 0.14, "preemption_policy": "FairSharing", "namespaces": "all", "frameworks": ["Pod"]}
    installation, findings = override(read_installation(Snapshot()), given)
    assert (findings, installation.version, installation.fair_sharing) == ([], (0, 14), True)
    assert (installation.managed_namespaces, installation.frameworks) == ({}, {"Pod"})
    assert not {"version", "fair_sharing"} & set(installation.assumed)


@pytest.mark.parametrize(
    ("scheduler", "words"),
    [
        ({"version": "1.4"}, 'Use "0.18"'),
        ({"version": 0.20}, "in quotes"),
        ({"preemptionPolicy": "Classical"}, "Use `preemption_policy`"),
        ({"preemption_strategies": ["LessThanInitialShare", "LessThanOrEqualToFinalShare"]}, "Swap"),
    ],
)
def test_bad_scheduler_option(scheduler, words):
    assert words in said(only(override(Installation(), scheduler)[1]))


JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j", "namespace": "a"}}


def test_scenario_from_a_file(tmp_path):
    steps = [
        {"submit": JOB, "expect": {"admitted": ["a/j"], "evicted": []}},
        {"apply": [kueue("ClusterQueue", {"cohort": "c"}, api="v1beta1"), JOB]},
        {"delete": [{"kind": "ClusterQueue", "name": "x", "namespace": "ignored"}, JOB]},
        {"finish": "a/j"},
    ]
    (tmp_path / "what-if.yml").write_text(yaml.safe_dump([{"name": "s", "steps": steps}]))
    (scenario,), findings = load_scenarios([str(tmp_path / "what-if.yml")], Files(), Installation())
    submit, apply, delete, finish = scenario.steps
    assert (findings, submit.submit, submit.expect) == ([], (JOB,), steps[0]["expect"])
    assert (apply.apply[0]["spec"], apply.apply[1]) == ({"cohortName": "c"}, JOB)
    assert (delete.delete, finish.finish) == ((Ref("ClusterQueue", "", "x"), Ref("Job", "a", "j")), "a/j")
    assert submit.place.endswith("what-if.yml:3")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"submit": JOB, "finish": "a/j"}, "Make a step of each"),
        ({"expect": {}}, "does nothing"),
        ({"sumbit": JOB}, "Use `submit`"),
        ({"submit": JOB, "expect": {"admited": []}}, "Use `admitted`"),
        ({"submit": kueue("Cohort", {})}, "no job"),
        ({"delete": [{"kind": "LocalQueue", "name": "q"}]}, "names no namespace"),
        ({"apply": [kueue("Cohort", {"parent": "p"})]}, "what_if[0].steps[0].apply[0].spec.parent"),
    ],
)
def test_bad_step(step, words):
    scenarios, findings = load_scenarios([{"name": "s", "steps": [step]}], Files(), Installation())
    assert scenarios == []
    assert words in said(only(findings))


def test_guards():
    guards, findings = load_guards([{"name": "a"}, {"name": "b", "query": "changes"}])
    assert [(guard.name, guard.query, guard.place) for guard in guards] == [("b", "changes", "guards[1]")]
    assert only(findings).place == "guards[0].query"


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    ("part", "place"),
    [
        ({"status": {"conditions": "Complete"}}, "status.conditions"),
        ({"status": {"conditions": ["Complete"]}}, "status.conditions[0]"),
        ({"spec": "soon"}, "spec"),
        ({"spec": {"suspend": "maybe"}}, "spec.suspend"),
        ({"spec": {"runPolicy": [True]}}, "spec.runPolicy"),
        ({"spec": {"rayClusterConfig": {"suspend": 1}}}, "spec.rayClusterConfig.suspend"),
        ({"metadata": {"name": "x", "namespace": "lab", "ownerReferences": "me"}}, "metadata.ownerReferences"),
    ],
)
def test_a_job_whose_owner_suspension_or_end_cannot_be_read_is_refused(part, place, is_saved):
    job = {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "x", "namespace": "lab"}} | part
    snapshot, (finding,) = load_snapshot([SAVED | {"items": [job]} if is_saved else job], Files())
    assert (finding.severity, place in finding.message, snapshot.of("PyTorchJob")) == ("error", True, {})
