"""From OpenShift AI's embedded Kueue, and from upstream's old CRDs, to a Kueue that cannot follow in place."""

from contextlib import suppress
from types import SimpleNamespace

import pytest
import yaml

from plugins.module_utils._k8s.errors import ClusterError, TimedOut
from plugins.module_utils._k8s.kinds import MANAGED_LABEL, QUEUE_LABEL, dig, labels_of, pick
from plugins.module_utils._kueue.api_versions import to_internal
from plugins.module_utils._migration.record import RECORD
from plugins.modules import install_info, kueue_config, migration, olm_operator, openshift_ai, upstream_release
from tests.integration.installing import (
    HOME,
    PATIENT,
    RHBOK,
    Killed,
    brisk,
    dying_client,
    kueue_config_of,
    refusal,
    release_objects,
)
from tests.integration.test_resuming import plan_of
from tests.sandbox.crd_sets import open_crd
from tests.sandbox.fault_proxy import FaultProxy, lose_reply
from tests.sandbox.in_process import call, client_for
from tests.sandbox.objects import kueue_resource, manifest, namespace
from tests.sandbox.stand_in.catalog import MARKETPLACE
from tests.sandbox.stand_in.embedded import APPLICATIONS, start_embedded_kueue
from tests.sandbox.stand_in.rhbok_operand import CONTROLLER
from tests.sandbox.stand_in.world import reference_to
from tests.unit.plugin_utils._plan.planning import finding, queue, running, site

GROUP = "kueue.x-k8s.io"
ALLOW = ["stops-kueue", "deletes-crd"]
FAIR = {"fairSharing": {"enable": True}}
TARGET = {"red_hat": True, "kinds": ["Cohort", "Topology"]}
QUOTA = [{"coveredResources": ["cpu"], "flavors": [{"name": "f", "resources": [{"name": "cpu", "nominalQuota": "4"}]}]}]
MOVED = {
    "Cohort/root": {"resourceGroups": QUOTA},
    "Cohort/left": {"parentName": "root"},
    "Topology/racks": {"levels": [{"nodeLabel": "example.com/rack"}]},
}


def add_queues(cluster):
    old, beta = f"{GROUP}/v1alpha1", f"{GROUP}/v1beta1"
    cluster.api.discover()
    cluster.api.apply(
        namespace("team"),
        namespace("bystander"),
        manifest("Cohort", "root", apiVersion=old, spec={"resourceGroups": QUOTA}),
        manifest("Cohort", "left", labels={"tier": "gold"}, apiVersion=old, spec={"parent": "root"}),
        manifest("Topology", "racks", apiVersion=old, spec=MOVED["Topology/racks"]),
        manifest("ResourceFlavor", "f", apiVersion=beta, spec={}),
        manifest("ClusterQueue", "q", apiVersion=beta, spec={"cohort": "left", "namespaceSelector": {}}),
        manifest("LocalQueue", "q", "team", apiVersion=beta, spec={"clusterQueue": "q"}),
    )
    cluster.stand_in.settle()
    return cluster


@pytest.fixture
def embedded(new_cluster):
    def start(**options):
        cluster = brisk(new_cluster(operators=["cert-manager"], openshift_ai="2.25", crds=["kueue-0.11"]))
        return add_queues(start_embedded_kueue(cluster, **options))

    return start


def moved(cluster):
    cluster.api.discover()
    found = (to_internal(obj) for kind in ("Cohort", "Topology") for obj in cluster.api.list(kind))
    return {f"{obj['kind']}/{obj['metadata']['name']}": obj["spec"] for obj in found}


def record_of(cluster):
    return cluster.api.get("ConfigMap", RECORD.name, RECORD.namespace)


def set_component(cluster, state):
    patch = {"spec": {"components": {"kueue": {"managementState": state}}}}
    cluster.api.patch("DataScienceCluster", "default-dsc", patch)


def risks(plan):
    return sorted(f"{one.code}:{one.subject}" for one in plan.findings if one.severity == "risk")


def finish(cluster, operator, ai=True, writes=1, **given):
    """Kills each run after that many writes, and holds every plan to the first one's digest. Returns the steps."""
    parts = {"operator": {"options": operator}, **({"openshift_ai": {"options": {}}} if ai else {})}
    options = {"_parts": parts, "allow": ALLOW} | given
    options |= {"apply": True, "approved_digest": plan_of(cluster, **options)[0].data["digest"]}
    settings = {key: one for key, one in operator.items() if key in kueue_config.ARGUMENT_SPEC}
    taken = []
    while len(taken) < 60:
        plan, read = plan_of(cluster, **options)
        assert [one.message for one in plan.obstacles(applying=True) if read.needs_gate] == [], taken
        if not (steps := read.steps(has_queues_to_apply=False)):
            return taken
        answer, client = read.answers["operator"], dying_client(cluster, writes)
        configured = settings | {"frameworks": answer["frameworks"]}
        # The role waits for the settings after any other step, but only their own step has a write.
        is_set = not any(change.step == "settings" for change in read.changes)
        step = "migration-end" if steps[:2] == ["settings", "migration-end"] and is_set else steps[0]
        plugin, arguments = {
            "migration": (migration, pick(answer.get("_migration"), "target", "later_writes")),
            "operator": (olm_operator, {"name": RHBOK, "channel": operator.get("channel"), "reinstall": True}),
            "release": (upstream_release, {"name": "kueue", "manifest": operator.get("manifest")}),
            "settings": (kueue_config, configured),
            "migration-end": (migration, {}),
            "openshift-ai": (openshift_ai, {}),
        }[step]
        with suppress(Killed):
            if step == "migration" and answer["_migration"]["configures_first"]:
                ahead = {"wait": False, "operator_version": answer["operator_version"]}
                call(kueue_config, cluster, client=client, **ahead, **configured)
            call(plugin, cluster, client=client, **PATIENT, **arguments)
        taken.append(step)
        cluster.stand_in.settle()
        if cluster.api.get("Deployment", CONTROLLER, HOME) and not dig(
            answer, "_migration", "target", "operator_waits"
        ):
            assert moved(cluster) == MOVED, "Kueue has started without them"
    raise AssertionError(f"the runs do not converge: {taken}")


def test_site_yml_plans_the_move_and_makes_it_in_the_documented_order(embedded, ansible):
    cluster = embedded(**FAIR)
    given = {"kueue_gpu_nodes_enabled": False, "kueue_operator_gang_scheduling": "Sequential"}
    given["kueue_allow"], audit = ALLOW, cluster.audit()
    checked = ansible.playbook("playbooks/site.yml", given, check=True)
    plan = checked.result("Plan the queues, and what")["plan"]
    assert [(one["code"], one["subject"]) for one in plan["findings"] if one["severity"] == "risk"] == [
        ("stops-kueue", f"Deployment/{APPLICATIONS}/{CONTROLLER}"),
        ("deletes-crd", f"CustomResourceDefinition/cohorts.{GROUP}"),
        ("deletes-crd", f"CustomResourceDefinition/topologies.{GROUP}"),
    ]
    assert audit.writes == []

    run = ansible.playbook("playbooks/site.yml", given | {"kueue_approved_digest": plan["digest"]})
    assert "skipping" not in checked.output + run.output
    order = [
        f"create configmaps/{RECORD.namespace}/{RECORD.name}",
        "patch datascienceclusters/default-dsc",
        f"delete customresourcedefinitions/cohorts.{GROUP}",
        "create topologies/racks",
        f"create subscriptions/{HOME}/{RHBOK}",
        "create kueues/cluster",
        f"delete configmaps/{RECORD.namespace}/{RECORD.name}",
        "patch datascienceclusters/default-dsc",
    ]
    assert [change for change in audit.changes if change in order] == order
    assert moved(cluster) == MOVED
    assert labels_of(cluster.api.get("Cohort", "left")) == {"tier": "gold"}
    config = kueue_config_of(cluster)
    assert config["preemption"] == {"preemptionPolicy": "FairSharing"}
    assert config["gangScheduling"]["byWorkload"] == {"admission": "Sequential"}
    assert {"RayCluster", "TFJob", "JobSet"} & set(config["integrations"]["frameworks"]) == {"RayCluster", "TFJob"}
    opted_in = cluster.api.list("Namespace", labels=f"{MANAGED_LABEL}=true")
    assert [each["metadata"]["name"] for each in opted_in] == ["team"]


def test_a_run_that_is_killed_after_any_write_is_finished_under_the_same_digest(embedded):
    cluster = embedded(disowned=["Deployment", "MutatingWebhookConfiguration"], **FAIR)
    assert cluster.api.get("Topology", "racks")["metadata"]["finalizers"]
    # They are never written here, so every plan must find the same changes in them, wherever the Cohorts are.
    queues = [
        manifest("Cohort", "left", apiVersion=f"{GROUP}/v1beta2", spec={"parentName": "root", "resourceGroups": QUOTA}),
        manifest("ClusterQueue", "q", apiVersion=f"{GROUP}/v1beta2", spec={"cohortName": "root"}),
        manifest("Namespace", "team", apiVersion="v1", labels={"tier": "gold"}),
    ]
    taken = finish(cluster, {}, manifests=queues, allow=[*ALLOW, "takes-over-object"])
    assert list(dict.fromkeys(taken)) == ["migration", "operator", "settings", "migration-end", "openshift-ai"]
    assert taken.count("migration") > 12
    assert (moved(cluster), record_of(cluster)) == (MOVED, None)
    assert kueue_config_of(cluster)["preemption"] == {"preemptionPolicy": "FairSharing"}
    assert kueue_config_of(cluster)["gangScheduling"]["byWorkload"] == {"admission": "Parallel"}


def test_an_operator_that_is_stuck_beside_the_embedded_kueue_gets_its_settings_before_it_starts(embedded):
    cluster = embedded(**FAIR)
    cluster.subscribe("rhbok")
    cluster.stand_in.settle()
    assert "would start a second" in refusal(kueue_config, cluster, frameworks=["BatchJob"])
    assert "would start a second" in refusal(openshift_ai, cluster)
    cluster.api.create(kueue_resource(gangScheduling={"policy": "None"}))
    cluster.stand_in.settle()
    assert "as v1alpha1" in refusal(kueue_config, cluster)

    assert "settings" not in finish(cluster, {}, ai=False, writes=2)
    assert (moved(cluster), record_of(cluster)) == (MOVED, None)
    assert kueue_config_of(cluster)["preemption"] == {"preemptionPolicy": "FairSharing"}
    assert kueue_config_of(cluster)["gangScheduling"] == {"policy": "None"}


def stuck(cluster, channel="stable-v1.4"):
    cluster.subscribe("rhbok", channel)
    cluster.stand_in.settle()
    cluster.api.discover()
    cluster.api.create(kueue_resource())
    cluster.stand_in.settle()
    return cluster


def test_a_kueue_resource_whose_operator_is_gone_gets_the_settings_before_the_next_one_comes(embedded, ansible):
    cluster = embedded(**FAIR)
    cluster.crds.install("rhbok-1.0")
    cluster.api.discover()
    cluster.api.create(kueue_resource())
    audit, role = cluster.audit(), {"ansible.builtin.include_role": {"name": "gpuops.kueue.kueue_operator"}}

    ansible.tasks([role], extra_vars={"kueue_allow": ALLOW, "kueue_operator_frameworks": ["RayService"]})

    order = ["patch kueues/cluster", "patch datascienceclusters/default-dsc", f"create subscriptions/{HOME}/{RHBOK}"]
    order.append(order[0])  # the older schema has no RayService
    assert [change for change in audit.changes if change in order] == order
    assert (moved(cluster), kueue_config_of(cluster)["preemption"]) == (MOVED, {"preemptionPolicy": "FairSharing"})


def test_an_operator_that_does_not_run_stops_the_run_unless_it_is_replaced(embedded):
    cluster = stuck(embedded(), "stable-v1.3")
    cluster.stand_in.pause("rhbok")
    cluster.stand_in.fail("crash", "openshift-kueue-operator")
    cluster.stand_in.settle()
    assert "could not start. Its operator does not run" in refusal(install_info, cluster)
    target = call(install_info, cluster, upgrade=True, channel="stable-v1.4")["_migration"]["target"]
    call(migration, cluster, target=target, wait_timeout=20)
    assert moved(cluster) == MOVED


def test_kueue_is_not_stopped_where_the_next_one_evidently_cannot_start(embedded):
    cluster = embedded()
    everything = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}
    groups = ["", GROUP, "apiextensions.k8s.io", "datasciencecluster.opendatahub.io"]
    token = cluster.account("mover", [everything, everything | {"apiGroups": groups, "verbs": ["*"]}])
    mover = client_for(SimpleNamespace(kubeconfig=cluster.kubeconfig_for("mover", token)))
    options = pick(call(install_info, cluster, approval="Manual")["_migration"], "target", "later_writes")
    with pytest.raises(
        ClusterError,
        match=r"rights: create kueues\..*; create operatorgroups.*; create subscriptions.*; patch installplans",
    ):
        call(migration, cluster, client=mover, **options)
    assert record_of(cluster) is None

    cluster.stand_in.fail("catalog", "other")
    cluster.api.create(manifest("CatalogSource", "other", MARKETPLACE, spec={"sourceType": "grpc"}))
    cluster.stand_in.settle()
    assert "could not start. OLM cannot reach the CatalogSource other" in refusal(install_info, cluster)

    cluster.stand_in.heal()
    cluster.stand_in.settle()
    cluster.stand_in.fail("tls-profile")
    assert "could not start. The operator does not run Kueue with" in refusal(install_info, stuck(cluster))


def test_nothing_is_deleted_while_a_pod_of_the_former_kueue_is_there(embedded):
    cluster = embedded()
    cluster.stand_in.pause("pods")
    audit = cluster.audit()
    with pytest.raises(TimedOut, match=f"Pod/{APPLICATIONS}/{CONTROLLER}"):
        call(migration, cluster, target=TARGET, wait_timeout=1)
    assert [change for change in audit.changes if change.startswith("delete")] == []

    # What starts while no Kueue runs is named by the next plan, although no controller is left to read.
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "x"}]}}
    cluster.api.create(manifest("Job", "early", "team", labels={QUEUE_LABEL: "q"}, spec={"template": pod}))
    plan = plan_of(cluster, _parts={"operator": {"options": {}}})[0]
    assert "suspends-unmanaged-jobs:Namespace/team" in risks(plan)

    cluster.stand_in.resume()
    with FaultProxy(cluster) as proxy:
        paths = ("/customresourcedefinitions", "/(cohorts|topologies)[/?]", "/configmaps")
        rules = [proxy.inject(lose_reply, method, path) for path in paths for method in ("POST", "PATCH", "DELETE")]
        through = SimpleNamespace(kubeconfig=cluster.kubeconfig_for("lossy", server=proxy.url))
        call(migration, cluster, client=client_for(through), target=TARGET, **PATIENT)
    assert moved(cluster) == MOVED
    assert sum(rule.hits for rule in rules) == 5


def test_what_a_migration_cannot_keep_is_refused_or_named_before_any_write(embedded):
    cluster = embedded(disowned=["ConfigMap"], resources={"excludeResourcePrefixes": ["example.com"]})
    assert "ignores Cohort/left and Cohort/root" in refusal(install_info, cluster, channel="stable-v1.1")
    assert "one Kueue" in refusal(upstream_release, cluster, name="kueue", manifest="unread.yml")
    cluster.api.patch("Cohort", "left", {"metadata": {"finalizers": ["example.com/keep"]}})
    assert "Cohort/left (example.com/keep)" in refusal(migration, cluster, target=TARGET)
    cluster.api.patch("Cohort", "left", {"metadata": {"finalizers": None}})

    reads = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    reader = SimpleNamespace(kubeconfig=cluster.kubeconfig_for("reader", cluster.account("reader", reads)))
    with pytest.raises(ClusterError, match=r"create cohorts.*delete customresourcedefinitions"):
        call(migration, cluster, client=client_for(reader), target=TARGET)
    assert record_of(cluster) is None

    # Somebody has taken the documented first step, and kept the ConfigMap.
    set_component(cluster, "Removed")
    cluster.stand_in.settle()
    plan, parts = plan_of(cluster, _parts={"operator": {"options": {}}})
    assert risks(plan) == [
        f"deletes-crd:CustomResourceDefinition/cohorts.{GROUP}",
        f"deletes-crd:CustomResourceDefinition/topologies.{GROUP}",
        "drops-setting:Setting/resources.excludeResourcePrefixes",
    ]
    assert parts.scheduler["gang_scheduling"] == "Parallel"


def test_an_upgrade_of_the_red_hat_build_moves_the_crds_that_the_embedded_kueue_left(new_cluster):
    cluster = brisk(new_cluster(rhbok="1.1", crds=["kueue-0.11/Cohort", "kueue-0.11/Topology"]))
    add_queues(cluster).api.patch("Topology", "racks", {"metadata": {"finalizers": None}})
    cluster.stand_in.pause("queues")  # that build has topologies off, and so puts no finalizer on them
    assert call(install_info, cluster)["pending"] == []
    wanted = {"channel": "stable-v1.4"}
    assert "as v1alpha1" in refusal(olm_operator, cluster, name=RHBOK, reinstall=True, **wanted)
    taken = finish(cluster, wanted | {"upgrade": True}, ai=False, writes=99, _step="migration")
    assert taken == ["migration", "operator", "migration-end"]
    assert (moved(cluster), record_of(cluster)) == (MOVED, None)


@pytest.mark.parametrize("is_csv_deleted", [False, True])
def test_any_upgrade_names_the_running_job_whose_workload_the_new_kueue_rejects(new_cluster, is_csv_deleted):
    cluster = new_cluster(rhbok="1.3", crds=["ray/RayCluster"])
    cluster.api.apply(*site(queue("q", 4)))
    for name, annotations in (("plain", {}), ("tolerant", {"ray.io/ft-enabled": "true"})):
        workload = running(name, "q")
        head = {"template": workload["spec"]["podSets"][0]["template"], "rayStartParams": {}}
        job = manifest("RayCluster", name, "lab", labels={QUEUE_LABEL: "q"}, spec={"headGroupSpec": head})
        job["metadata"]["annotations"] = annotations
        workload["metadata"]["ownerReferences"] = [reference_to(cluster.api.create(job)) | {"controller": True}]
        cluster.api.create(workload)
    if is_csv_deleted:
        cluster.api.delete("ClusterServiceVersion", f"{RHBOK}.v1.3.1", HOME)
        cluster.stand_in.settle()
        assert plan_of(cluster, _parts={"operator": {"options": {}}})[0].data["verdict"]["status"] == "safe"
    parts = {"operator": {"options": {"upgrade": True, "channel": "stable-v1.4"}}}
    plan = plan_of(cluster, _parts=parts, _step="operator")[0]
    assert finding(plan, "evicts-running-work").workloads == ("RayCluster/lab/tolerant",)
    if is_csv_deleted:
        cluster.api.delete("Subscription", RHBOK, HOME)
        plan = plan_of(cluster, _parts={"operator": {"options": {}}})[0]
        assert plan.data["verdict"]["status"] == "unverified"
        assert "does not state its version" in finding(plan, "not-judged").message


def test_work_that_lacks_a_pod_is_named_since_the_next_kueue_does_not_wait_for_it(embedded):
    cluster = embedded()
    cluster.stand_in.pause("queues")
    work = [running(name, "q") for name in ("whole", "lacking")]
    for workload, state in zip(work, (("True", "Started"), ("False", "WaitForRecovery")), strict=True):
        conditions = workload["status"]["conditions"]
        conditions.append(conditions[0] | {"type": "PodsReady", "status": state[0], "reason": state[1]})
    cluster.api.apply(namespace("lab"), *(one | {"apiVersion": f"{GROUP}/v1beta1"} for one in work))
    evicts = finding(plan_of(cluster, _parts={"operator": {"options": {}}})[0], "evicts-running-work")
    assert (evicts.workloads, "lacked a pod" in evicts.remedy) == (("Workload/lab/lacking",), True)


def upstream_file(folder, version, alpha_versions):
    crds = [open_crd(GROUP, alpha_versions, "Cluster", kind) for kind in ("Cohort", "Topology")]
    objects = release_objects("kueue", version)
    for crd in (each for each in objects if each["kind"] == "CustomResourceDefinition"):
        crd["spec"]["versions"][0]["name"] = "v1beta1"
    path = folder / f"{version}.yml"
    path.write_text(yaml.safe_dump_all([*objects, *crds]))
    return str(path)


def test_an_upstream_upgrade_stops_the_controller_and_only_its_manifest_can_finish_it(new_cluster, ansible, tmp_path):
    old, new = upstream_file(tmp_path, "0.11.9", "v1alpha1"), upstream_file(tmp_path, "0.14.8", "v1beta1")
    cluster = brisk(new_cluster())
    call(upstream_release, cluster, name="kueue", manifest=old, **PATIENT)
    add_queues(cluster)
    assert "as v1alpha1" in refusal(upstream_release, cluster, name="kueue", manifest=new)

    target = call(install_info, cluster, upgrade=True, manifest=new)["_migration"]["target"]
    with pytest.raises(Killed):
        call(migration, cluster, client=dying_client(cluster, 3), target=target, **PATIENT)
    assert cluster.api.list("Pod", "kueue-system") == []
    assert "only that release can finish it" in refusal(install_info, cluster)

    given = {"kueue_operator_manifest": new, "kueue_upgrade_confirm": True, "kueue_allow": ["deletes-crd"]}
    assert "skipping" not in ansible.playbook("playbooks/upgrade.yml", given).output
    assert (moved(cluster), record_of(cluster)) == (MOVED, None)
    assert cluster.api.get("Deployment", CONTROLLER, "kueue-system")["status"]["readyReplicas"] == 1
