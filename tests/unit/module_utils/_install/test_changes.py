import pytest
import yaml

from plugins.module_utils._install.changes import config_map_changes, resource_changes, write_configuration, write_spec
from plugins.module_utils._install.frameworks import Build, DesiredFrameworks
from plugins.module_utils._install.options import DesiredSettings
from plugins.module_utils._kueue.settings import read_configuration
from tests.sandbox.objects import deployment, kueue_resource, manifest

RED_HAT, UPSTREAM = Build(True, (0, 18)), Build(False, (0, 18))
FAIR = DesiredSettings(DesiredFrameworks(required=["RayJob"]), preemption_policy="FairSharing")
KEY, REVISION = "controller_manager_config.yaml", "gpuops.kueue/config-revision"
CONTROLLER = deployment("kueue-controller-manager", "home")


def upstream_changes(config_map, controller=CONTROLLER, desired=FAIR):
    return config_map_changes(config_map, controller, desired, UPSTREAM, has_controller=bool)


def config_map(text="kind: Configuration\nclientConnection: {qps: 50}"):
    made = manifest("ConfigMap", "settings", "home", data={KEY: text})
    made["metadata"]["resourceVersion"] = "7"
    return made


def test_a_missing_resource_is_made_and_marked_as_ours():
    (change,) = resource_changes(None, FAIR, RED_HAT, has_controller=bool).changes
    assert str(change) == "create Kueue/cluster"
    assert change.obj["metadata"]["labels"] == {"gpuops.kueue/installed": "kueue-operator"}


def test_a_resource_is_patched_once_with_only_what_differs():
    planned = resource_changes(kueue_resource(["RayJob"]), FAIR, RED_HAT, has_controller=bool)
    (change,) = planned.changes
    assert change.patch == {"spec": {"config": {"preemption": {"preemptionPolicy": "FairSharing"}}}}
    assert planned.differences() == ["preemption_policy Classical -> FairSharing"]
    assert resource_changes(change.after, FAIR, RED_HAT, has_controller=bool).changes == []


def test_the_file_is_changed_and_then_the_controller_restarted_even_by_a_later_run():
    file, restart = upstream_changes(config_map()).changes
    assert yaml.safe_load(file.after["data"][KEY])["clientConnection"] == {"qps": 50}
    assert restart.patch == {"spec": {"template": {"metadata": {"annotations": {REVISION: "7"}}}}}
    assert upstream_changes(file.after).changes == [restart]
    assert upstream_changes(file.after, restart.after).changes == []


def test_a_file_that_needs_no_change_is_not_rewritten():
    assert upstream_changes(config_map(), desired=DesiredSettings(preemption_policy="Classical")).changes == []


def test_later_documents_of_the_file_stay():
    file = upstream_changes(config_map("kind: Configuration\n---\nnote: mine")).changes[0]
    assert list(yaml.safe_load_all(file.after["data"][KEY]))[1:] == [{"note": "mine"}]


def test_holding_every_namespaces_jobs_is_warned_of():
    desired = DesiredSettings(label_policy="None")
    assert "every namespace" in upstream_changes(config_map(), desired=desired).warnings[0]
    narrowed = config_map("managedJobsNamespaceSelector: {matchLabels: {a: b}}")
    assert upstream_changes(narrowed, desired=desired).warnings == []


def test_asking_for_a_default_that_is_in_force_does_not_restart_kueue():
    spec = {"config": {"integrations": {"frameworks": ["Pod"]}, "preemption": {"preemptionPolicy": ""}}}
    defaults = DesiredSettings(preemption_policy="Classical", label_policy="QueueName", gang_scheduling="None")
    assert write_spec(spec, defaults, ["Pod"], RED_HAT) == spec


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
