"""Everything that is written or accepted has a row in the table of judges, and the plan heeds the table."""

import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._install import upstream
from plugins.module_utils._install.changes import config_map_changes, resource_changes
from plugins.module_utils._install.frameworks import Build, DesiredFrameworks
from plugins.module_utils._install.options import SETTINGS_SPEC, DesiredSettings
from plugins.module_utils._k8s.change import Change, delete, edit, with_fields
from plugins.module_utils._k8s.kinds import OBSERVED_KINDS, PLACEHOLDER_QUEUE, WRITTEN_KINDS
from plugins.module_utils._kueue.settings import _CONFIGURATION
from plugins.module_utils._kueue.validation.shapes import ListOf, MapOf, Record
from plugins.module_utils._nodes.changes import DesiredNodes
from plugins.module_utils._olm.changes import install_changes, operand_changes
from plugins.module_utils._olm.packages import JOBSET, LWS, RHBOK, OperatorState, Request
from plugins.module_utils._openshift_ai.changes import AiState, DesiredAi, ai_changes
from plugins.module_utils._openshift_ai.profiles import parse_profiles
from plugins.module_utils._openshift_ai.queues import Queues
from plugins.module_utils._parts.steps import STEPS, change_of, entry_of
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.schema.kueue_objects import WRITTEN
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.checks import table
from plugins.plugin_utils._plan.checks.unjudged import NO_ROW, gaps_in
from plugins.plugin_utils._plan.judges.installation import INSTALLATION, SETTINGS
from plugins.plugin_utils._plan.judges.manifests import MANIFESTS, OTHER_MANIFESTS
from plugins.plugin_utils._plan.judges.queues import QUEUES
from plugins.plugin_utils._plan.judges.rows import DELETE, judges_of
from plugins.plugin_utils._plan.plan import make_plan
from tests.sandbox.crd_sets import real_crds_folder
from tests.sandbox.objects import deployment, kueue_resource, manifest, namespace
from tests.unit.module_utils._migration import test_changes as migration
from tests.unit.module_utils._nodes import test_changes as nodes
from tests.unit.module_utils._olm import test_changes as olm
from tests.unit.module_utils._openshift_ai import connecting
from tests.unit.module_utils._openshift_ai import test_changes as ai
from tests.unit.plugin_utils._plan.planning import finding, owned, plan_of, queue, running, said, site, thing

ROOT = Path(__file__).parents[4]
real_crds = pytest.mark.skipif(real_crds_folder() is None, reason="needs the real CRDs: set KUEUE_TEST_CRDS")
TABLES = [QUEUES, MANIFESTS, OTHER_MANIFESTS, *INSTALLATION.values()]
JUDGES = {judge for kinds in TABLES for rows in kinds.values() for judge in rows.values()}


def paths_in_shape(shape, path=""):
    if isinstance(shape, Record) and shape.fields:
        return {one for name, field in shape.fields.items() for one in paths_in_shape(field.shape, f"{path}.{name}")}
    if isinstance(shape, ListOf):
        return paths_in_shape(shape.item, path)
    return {f"{path[1:]}.*" if isinstance(shape, MapOf) else path[1:]}


def paths_in_schema(schema, path=""):
    if "properties" in schema:
        names = schema["properties"].keys() - (set() if path else {"apiVersion", "kind", "metadata", "status"})
        return {one for name in names for one in paths_in_schema(schema["properties"][name], f"{path}.{name}")}
    if "items" in schema:
        return paths_in_schema(schema["items"], path)
    return {f"{path[1:]}.*" if "additionalProperties" in schema else path[1:]}


def crd_paths(pattern):
    for path in sorted(real_crds_folder().glob(pattern)):
        if "_workloads" not in path.name:
            crd = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
            for version in crd["versions"]:
                yield from (
                    (crd["names"]["kind"], one) for one in paths_in_schema(version["schema"]["openAPIV3Schema"])
                )


def test_each_row_has_one_judge_and_its_checks_are_run():
    assert all(sum(map(bool, (judge.checks, judge.harmless, judge.gap))) == 1 for judge in JUDGES)
    run = {*table.STANDING, *table.OF_CHANGE, *table.OF_EVENT, *table.OF_SNAPSHOT, *table.OF_ADMISSION}
    assert {check for judge in JUDGES for check in judge.checks} - run == set()


@pytest.mark.parametrize("kind", WRITTEN_KINDS)
def test_each_field_of_the_input_has_a_row_of_its_own(kind):
    rows = QUEUES[kind].keys()
    assert {path for path in rows if not path.startswith(("metadata.", "("))} == paths_in_shape(
        Record(WRITTEN[kind].fields)
    )
    assert {"metadata.labels.*", "metadata.annotations.*"} <= rows
    assert DELETE in rows or kind == "Namespace"


@real_crds
def test_each_field_of_kueues_crds_has_a_row_of_its_own():
    paths = set(crd_paths("kueue-*/*.yaml"))
    assert {kind for kind, _path in paths} == WRITTEN_KINDS.keys() - {"Namespace", "RoleBinding"}
    assert {(kind, path) for kind, path in paths if path not in QUEUES[kind]} == set()


@real_crds
def test_each_field_of_the_kueue_resource_has_a_row():
    paths = set(crd_paths("rhbok-*/*.yaml"))
    assert ("Kueue", "spec.config.preemption.preemptionPolicy") in paths
    assert {path for kind, path in paths if not judges_of(SETTINGS[kind], path)} == set()


def test_each_setting_that_is_read_from_kueues_file_has_a_row():
    paths = paths_in_shape(_CONFIGURATION, ".config")
    assert {path for path in paths if not judges_of(SETTINGS["ConfigMap"], path)} == set()


def test_each_kind_that_a_plan_reads_has_a_row_for_manifests():
    simulated_as_jobs = {"Workload", "Deployment"}
    only_olm_writes = {"ClusterServiceVersion"}
    assert OBSERVED_KINDS.keys() - simulated_as_jobs - only_olm_writes - SETTINGS.keys() == MANIFESTS.keys()


EXTERNAL = [{"group": "tekton.dev", "resource": "pipelineruns", "version": "v1"}]
OPERATOR_SETTINGS = {
    "log_level": "Debug",
    "operator_log_level": "Debug",
    "external_frameworks": EXTERNAL,
    "label_keys_to_copy": ["team"],
    "multikueue_external_frameworks": EXTERNAL,
    "admission_fair_sharing": "Custom",
    "usage_half_life_seconds": 60,
    "device_class_mappings": [{"name": "gpu", "device_class_names": ["gpu.nvidia.com"]}],
    "pods_ready": {"timeout_seconds": 60, "recovery_timeout_seconds": 0, "retry_limit": 1},
}
ALL_SETTINGS = DesiredSettings(
    DesiredFrameworks(required=["RayJob"]), "FairSharing", "None", "Sequential", OPERATOR_SETTINGS
)


def of_the_resource(live, desired=ALL_SETTINGS):
    return resource_changes(live, desired, Build(True, (0, 19)), has_controller=bool).for_plan()


def of_the_file(api):
    text = f"apiVersion: config.kueue.x-k8s.io/{api}\nkind: Configuration"
    live = manifest("ConfigMap", "settings", "home", data={"controller_manager_config.yaml": text})
    live["metadata"]["resourceVersion"] = "7"
    desired = replace(ALL_SETTINGS, operator={}, frameworks=DesiredFrameworks(required=["SparkApplication"]))
    planned = config_map_changes(live, deployment("kueue", "home"), desired, Build(False, (0, 18)), bool)
    return planned.for_plan()


def of_an_operator():
    moved = Request(RHBOK, channel="stable-v1.4", approval="Manual", reinstall=True)
    unresolved = olm.installed(csvs=[])
    unresolved.subscription.pop("status")
    for request, state in [
        (Request(RHBOK), OperatorState("ns")),
        (Request(RHBOK, approval="Manual"), olm.installed()),
        (moved, olm.installed()),
        (replace(moved, reinstall=False, source="other", source_namespace="other"), unresolved),
    ]:
        planned = install_changes(request, state, olm.offer)
        yield from (*planned.clearing, *planned.changes)
    yield from edit(manifest("InstallPlan", "plan", "ns", spec={"approved": False}), {"spec": {"approved": True}})


def of_nodes():
    pool = manifest("MachineSet", "gpus", "machines", spec={"template": {"spec": {}}})
    machine = nodes.machine("nvidia", "gpus") | {"spec": {"taints": [{"key": "old", "effect": "NoSchedule"}]}}
    for select in ({}, {"names": ["nvidia"]}):
        options = {"machine_sets": [pool], "machines": [machine], "time_slicing_replicas": 2, "select": select}
        yield from nodes.planned(taints=["new:NoSchedule"], remove=["old"], policy=nodes.policy(), **options).changes


def of_openshift_ai():
    entries = [{"name": name, "local_queue": "q", "resources": {"cpu": 1}} for name in ("new", "changed")]
    profiles = parse_profiles([*entries, {"name": "gone", "state": "absent"}])
    closed = {**ai.WHOLE_CLUSTER, "metadata": {"name": "default", "annotations": {"gpuops.kueue/closed": "true"}}}
    placeholder = manifest("ClusterQueue", PLACEHOLDER_QUEUE, spec={"stopPolicy": "Hold"})
    for self_managed, queues in [(True, [ai.WHOLE_CLUSTER, ai.TEAM]), (False, [closed, placeholder])]:
        for can_opt_out in (True, False):
            state = AiState(
                manifest("DataScienceCluster", "main", apiVersion="x/v2", spec={}),
                can_opt_out,
                "apps",
                dashboard=manifest("OdhDashboardConfig", "config", "apps", spec={}),
                queues=Queues(cluster_queues=queues, local_queues=[ai.ENTRY]),
                namespaces=[namespace("project")],
                profiles=[manifest("HardwareProfile", name, "apps", spec={}) for name in ("changed", "gone")],
            )
            desired = DesiredAi(self_managed, projects=("project",), profiles=profiles, check_queues=False)
            yield from ai_changes(desired, state).changes
    yield from (
        connecting.Cluster(release="2.25.11").plan(connecting.layout(connecting.team())).terms.installation_changes
    )


def of_manifests(kinds):
    for obj in (manifest("ConfigMap", "x") | {"kind": kind} for kind in kinds):
        yield from (Change.create(obj), *edit(obj, {"spec": {"any": 1}}), *delete(obj))


def kinds_in_role(role):
    text = "".join(path.read_text() for path in (ROOT / "roles" / role / "templates").iterdir())
    return re.findall(r"(?m)^  kind: (\w+)$", text)


RELEASE_KINDS = [kind for _group, kind in upstream._KINDS]
WRITES = {
    "cert-manager": of_an_operator,
    "lws-cert-manager": of_an_operator,
    "operator": of_an_operator,
    "migration": migration.every_change,
    "migration-end": lambda: delete(migration.SAVED.as_config_map()),
    "jobset": lambda: [*of_an_operator(), *operand_changes(Request(JOBSET), None)],
    "lws-operator": lambda: [*of_an_operator(), *operand_changes(Request(LWS), None)],
    "release": lambda: of_manifests(RELEASE_KINDS),
    "lws-release": lambda: of_manifests(RELEASE_KINDS),
    "settings": lambda: [
        *of_the_resource(None),
        *of_the_resource(kueue_resource()),
        *of_the_file("v1beta1"),
        *of_the_file("v1beta2"),
    ],
    "frameworks": lambda: of_the_resource(kueue_resource(), DesiredSettings(DesiredFrameworks(required=["RayJob"]))),
    "slices": of_nodes,
    "nodes": of_nodes,
    "appwrapper": lambda: of_manifests([*RELEASE_KINDS, *kinds_in_role("kueue_appwrapper")]),
    "viz": lambda: of_manifests(["Namespace", *kinds_in_role("kueue_viz")]),
    "openshift-ai": of_openshift_ai,
    "uninstall": lambda: of_manifests([*RELEASE_KINDS, *WRITTEN_KINDS, "Job"]),
}


def test_the_writes_here_use_every_step_and_every_option():
    """A new option fails this. Add it to the writes above, so that its fields are held against the table."""
    assert WRITES.keys() == STEPS.keys() - {"queues", "projects"}  # the writes of the last are openshift-ai's
    assert OPERATOR_SETTINGS.keys() == SETTINGS_SPEC["operator_settings"]["options"].keys()
    assert [len(fields(options)) for options in (DesiredSettings, DesiredNodes, DesiredAi, Request)] == [5, 5, 12, 10]


@pytest.mark.parametrize("step", WRITES)
def test_each_kind_and_field_that_a_step_writes_has_a_row(step):
    changes = [replace(change, step=step) for change in WRITES[step]()]
    assert changes
    changes += [change_of(entry_of(change if change.fields else with_fields(change, step))) for change in changes]
    assert {str(change): gaps_in(change)[NO_ROW] for change in changes if NO_ROW in gaps_in(change)} == {}


LAYOUT = site(queue("a", 4))
BUSY = [*owned(*LAYOUT), running("one", "a")]


def verdict(plan):
    return plan.data["verdict"]["status"]


@pytest.mark.parametrize(("work", "status"), [([running("one", "a")], "unverified"), ([], "safe")])
def test_a_field_of_a_newer_kueue_that_the_write_would_drop(work, status):
    *others, newer = owned(*site(), queue("a", 4, somethingNew={"mode": "Strict"}))
    newer["metadata"] |= {"uid": "1", "resourceVersion": "1"}
    plan = plan_of([*others, newer, *owned(LAYOUT[-1]), *work], LAYOUT)
    assert verdict(plan) == status
    assert not work or "not known (spec.somethingNew.mode)" in finding(plan, "not-judged").message


@pytest.mark.parametrize(("name", "status"), [("lab", "unverified"), ("idle", "safe"), ("new", "safe")])
def test_a_namespaces_label_that_may_refuse_pods(name, status):
    strict = thing("Namespace", name, labels={"pod-security.kubernetes.io/enforce": "restricted"}, api="v1")
    assert verdict(plan_of([*BUSY, namespace("idle")], [strict])) == status


def with_installation(cluster, changes, **options):
    snapshot, _findings = load_snapshot(cluster, Files())
    given = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | options
    return make_plan(replace(request_of(given, snapshot, [], Files()), installation_changes=changes))


def settings(**operator):
    return of_the_resource(kueue_resource(), DesiredSettings(operator=operator))


NEW_KIND = [replace(change, step="release") for change in list(of_manifests(["ValidatingAdmissionPolicy"]))[:1]]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        (settings(log_level="Debug"), "safe"),
        (of_the_resource(None, DesiredSettings(DesiredFrameworks(required=["BatchJob"]))), "safe"),
        (settings(admission_fair_sharing="Default"), "safe"),
        (settings(external_frameworks=EXTERNAL), "unverified"),
        (settings(device_class_mappings=OPERATOR_SETTINGS["device_class_mappings"]), "safe"),
        (NEW_KIND, "unverified"),
        ([replace(change, step="a-new-step") for change in settings(log_level="Debug")], "unverified"),
    ],
)
def test_a_write_that_nothing_judges_is_safe_only_without_work(changes, status):
    assert verdict(with_installation(BUSY, changes)) == status
    assert verdict(with_installation(owned(*LAYOUT), changes)) == "safe"


@pytest.mark.parametrize(("version", "status"), [("0.18", "safe"), ("0.99", "unverified")])
def test_an_upgrade_beyond_the_model(version, status):
    controller = deployment("kueue-controller-manager", "kueue-system", image="example.com/kueue:v0.16.6")
    resource = kueue_resource()
    resource["spec"]["config"]["gangScheduling"] = {"policy": "ByWorkload"}  # or the upgrade would turn that on
    assert verdict(plan_of([*BUSY, controller, resource], scheduler={"version": version})) == status


@pytest.mark.parametrize(
    ("component", "findings"),
    [
        ({"autoCreateQueues": True}, ["not-judged:DataScienceCluster/main"]),
        ({"autoCreateQueues": False}, []),
        ({"defaultLocalQueueName": PLACEHOLDER_QUEUE}, []),
        ({"defaultLocalQueueName": "a"}, []),
    ],
)
def test_the_queues_that_openshift_ai_would_make(component, findings):
    cluster = manifest("DataScienceCluster", "main", apiVersion="x/v2", spec={})
    (switch,) = edit(cluster, {"spec": {"components": {"kueue": {"managementState": "Unmanaged", **component}}}})
    assert said(with_installation(BUSY, [with_fields(switch, "openshift-ai")])) == findings
    assert said(with_installation(owned(*LAYOUT), [with_fields(switch, "openshift-ai")])) == []
