"""Decisions about OLM and Kueue's settings that the stand-in cannot bring about, or that need no cluster."""

import pytest

from plugins.module_utils._install.changes import write_configuration, write_spec
from plugins.module_utils._install.frameworks import Build, DesiredFrameworks, choose_frameworks
from plugins.module_utils._install.options import SETTINGS_SPEC, DesiredSettings, settings_of
from plugins.module_utils._k8s.errors import BadInput, ClusterError
from plugins.module_utils._k8s.readiness import NotYet
from plugins.module_utils._kueue.settings import read_configuration
from plugins.module_utils._olm.packages import Found, Request
from plugins.module_utils._olm.progress import Approve, Ready, progress
from tests.sandbox.objects import manifest

OLD, NEW, UPSTREAM = Build(True, (0, 11)), Build(True, (0, 18)), Build(False, (0, 18))
REQUEST = Request("op")


def chosen(current=(), build=NEW, **desired):
    return choose_frameworks(current, DesiredFrameworks(**desired), build, lambda name: name != "RayJob").frameworks


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({"current": ["Future", "TFJob"], "required": ["BatchJob", "TFJob"]}, ["Future", "TFJob", "BatchJob"]),
        ({"current": ["Future", "TFJob"], "removed": ["Future", "MPIJob"]}, ["TFJob"]),
        ({"current": ["Deployment"], "build": OLD}, ["Deployment", "Pod"]),
        ({"current": ["Deployment"]}, ["Deployment"]),
        ({"required": ["LeaderWorkerSet"]}, ["LeaderWorkerSet", "Pod"]),
        ({"if_available": ["BatchJob", "RayJob", "MPIJob"], "removed": ["MPIJob"]}, ["BatchJob"]),
        ({"if_known": ["RayJob", "TrainJob"], "build": OLD}, ["RayJob"]),
        ({"current": ["JaxJob", "Pod"], "removed": ["JaxJob"]}, ["Pod"]),
        ({"required": ["JaxJob"], "build": UPSTREAM}, ["JaxJob"]),
    ],
)
def test_the_list_of_frameworks(case, expected):
    assert chosen(**case) == expected


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"required": ["ray.io/raycluster"]}, "Did you mean RayCluster"),
        ({"current": ["Pod"], "removed": ["Deploymnet"]}, "Did you mean Deployment"),
        ({"required": ["Pod"], "removed": ["Pod"]}, "both"),
        ({"current": ["Pod"], "removed": ["Pod"]}, "at least one"),
        ({"current": ["JaxJob"], "required": ["Pod"]}, "remove_frameworks"),
        (
            {"required": ["RayService"], "build": Build(True, (0, 16))},
            "Kueue 1.4, and this is Red Hat build of Kueue 1.3",
        ),
    ],
)
def test_lists_that_are_refused(case, words):
    with pytest.raises(BadInput, match=words):
        chosen(**case)


@pytest.mark.parametrize(
    "settings",
    [
        {"admission_fair_sharing": "Custom"},
        {"admission_fair_sharing": "Custom", "usage_half_life_seconds": 0},
        {"label_keys_to_copy": ["Team Name"]},
        {"external_frameworks": [{"group": "tekton.dev", "resource": "PipelineRun", "version": "v1"}]},
        {"device_class_mappings": [{"name": "gpu", "device_class_names": []}]},
        {"device_class_mappings": [{"name": name, "device_class_names": ["gpu"]} for name in "ab"]},
    ],
)
def test_what_the_schema_would_refuse_is_refused_without_it(settings):
    with pytest.raises(BadInput, match="operator_settings"):
        settings_of(dict.fromkeys(SETTINGS_SPEC) | {"operator_settings": settings})


def test_asking_for_a_default_that_is_in_force_does_not_restart_kueue():
    spec = {"config": {"integrations": {"frameworks": ["Pod"]}, "preemption": {"preemptionPolicy": ""}}}
    defaults = DesiredSettings(preemption_policy="Classical", label_policy="QueueName", gang_scheduling="None")
    assert write_spec(spec, defaults, ["Pod"], NEW) == spec


@pytest.mark.parametrize(("version", "switch"), [("v1beta1", {"enable": True}), ("v1beta2", {})])
def test_upstream_configuration_is_written_in_its_own_version(version, switch):
    plain = {"apiVersion": f"config.kueue.x-k8s.io/{version}", "integrations": {"frameworks": ["batch/job"]}}
    on = DesiredSettings(preemption_policy="FairSharing", gang_scheduling="Parallel")
    config = write_configuration(plain, on, ["BatchJob"], UPSTREAM)
    assert config["waitForPodsReady"] == {"timeout": "5m", "blockAdmission": False, **switch}
    assert config["fairSharing"].keys() == {"preemptionStrategies", *switch}
    read = read_configuration(config)
    policies = (read.preemption_policy, read.label_policy, read.gang_scheduling)
    assert (read.frameworks, *policies) == (["BatchJob"], "FairSharing", "QueueName", "Parallel")
    off = DesiredSettings(preemption_policy="Classical", gang_scheduling="None")
    assert write_configuration(config, off, ["BatchJob"], UPSTREAM) == plain


def found(status, csv=None, plan=None, neighbours=()):
    waiting = {"spec": {"clusterServiceVersionNames": plan}, "status": {"phase": "RequiresApproval"}}
    return Found(
        "ns",
        groups=[manifest("OperatorGroup", "group", "ns")],
        subscription=manifest("Subscription", "op", "ns", spec={}, status={"currentCSV": "op.v1.0.0", **status}),
        neighbours=[manifest("Subscription", "other", "ns", status=each) for each in neighbours],
        csvs=[manifest("ClusterServiceVersion", "op.v1.0.0", "ns", status=csv)] if csv else [],
        install_plan=plan and manifest("InstallPlan", "install-1", "ns", **waiting),
    )


def condition(kind, message):
    return {"conditions": [{"type": kind, "status": "True", "message": message}]}


INSTALLED = {"installedCSV": "op.v1.0.0", "state": "AtLatestKnown"}


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        (found(INSTALLED, {"phase": "Installing"}), NotYet),
        (found(INSTALLED, {"phase": "Failed", "reason": "ComponentUnhealthy"}), NotYet),
        (found(condition("CatalogSourcesUnhealthy", "one or more visible catalogsources are unhealthy")), NotYet),
        (found(INSTALLED | condition("InstallPlanFailed", "of a later version"), {"phase": "Succeeded"}), Ready),
        (found({}, plan=["op.v1.0.0", "dependency.v2.0.0"]), Approve),
    ],
)
def test_what_is_no_failure(state, outcome):
    assert isinstance(progress(REQUEST, state), outcome)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (found(INSTALLED, {"phase": "Failed", "reason": "UnsupportedOperatorGroup"}), "targetNamespaces"),
        (found(condition("CatalogSourcesUnhealthy", "targeted catalogsource a/b missing")), "does not exist"),
        (found({}, plan=["op.v1.1.0"]), "and not op.v1.0.0"),
        (found({}, plan=["op.v1.0.0", "b.v2"], neighbours=[{"currentCSV": "b.v2"}]), "would also install b.v2"),
    ],
)
def test_what_waiting_cannot_mend(state, words):
    with pytest.raises(ClusterError, match=words):
        progress(REQUEST, state)
