"""Settings as changes to the Red Hat build's Kueue resource, or to upstream Kueue's configuration file."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._k8s.change import Change, ChangeSet, edit, edit_to
from .._k8s.diff import changed_fields
from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import RED_HAT_GROUP, Obj, annotations_of, dig, is_terminating, ref_of
from .._k8s.wording import listing
from .._k8s.yaml_documents import parse_yaml
from .._kueue.controller import CONFIG_KEY
from .._kueue.frameworks import FRAMEWORKS
from .._kueue.gang_scheduling import by_default
from .._kueue.installation import PREEMPTION_STRATEGIES
from .._kueue.releases import Version, since, version_text
from .._kueue.resource_settings import mappings_as_option, usage_as_option
from .._kueue.settings import Settings, configuration_in, gate_arguments, has_switches, read_configuration, read_spec
from .._olm.packages import INSTALLED_LABEL, RHBOK
from .frameworks import Build, choose_frameworks
from .gangs import configured, resource_section
from .options import DesiredSettings

POLICIES = ("preemption_policy", "label_policy", "gang_scheduling")

# Kueue reads its file once. This goes on the ConfigMap with each change and then on the pods, which restarts them;
# a run that breaks between the two leaves them different, so the next one knows.
_REVISION = "gpuops.kueue/config-revision"
_GANGS_SINCE = since("gang_scheduling_by_default")
_SINCE = {
    "multikueue_external_frameworks": since("red_hat_multikueue"),
    "admission_fair_sharing": since("red_hat_admission_fair_sharing"),
    "device_class_mappings": since("red_hat_device_class_mappings"),
    "pods_ready": since("red_hat_pods_ready"),
}


@dataclass(kw_only=True)
class SettingsChanges(ChangeSet):
    subject: str
    before: Obj  # the resource's spec, or the configuration file's content
    after: Obj
    old: Settings
    new: Settings
    asked: list[str]  # those of the frameworks asked for that are to be on

    def for_plan(self) -> list[Change]:
        """The first has the settings that change. A second only restarts upstream's controller."""
        changes = [replace(change, step="settings") for change in self.changes]
        if changes and self.before != self.after:
            section = "spec" if changes[0].ref.kind == "Kueue" else "config"
            fields = changed_fields({section: self.before}, {section: self.after})
            changes[0] = replace(changes[0], fields=tuple(fields))
        return changes

    def for_scheduler(self, build: Build) -> Obj:
        """As the option `scheduler` of a plan spells them. An older Kueue's timeout is the one that a plan reads."""
        stated = {key: getattr(self.new, key) for key in (*POLICIES, "frameworks")}
        if self.new.admission_fair_sharing != self.old.admission_fair_sharing:
            stated["admission_fair_sharing"] = usage_as_option(self.new.admission_fair_sharing)
        if self.new.device_class_mappings != self.old.device_class_mappings:
            stated["device_class_mappings"] = mappings_as_option(self.new.device_class_mappings)
        may_vary = self.new.gang_scheduling != "None" and by_default(build.likely_version).policy != "None"
        return stated | ({"pods_ready_timeout": self.new.pods_ready_timeout} if may_vary else {})

    def differences(self) -> list[str]:
        added = [name for name in self.new.frameworks if name not in self.old.frameworks]
        removed = [name for name in self.old.frameworks if name not in self.new.frameworks]
        lines = [f"{verb} {listing(names, 20)}" for verb, names in (("add", added), ("remove", removed)) if names]
        policies = ((name, getattr(self.old, name), getattr(self.new, name)) for name in POLICIES)
        return lines + [f"{name} {was} -> {now}" for name, was, now in policies if was != now]


def resource_changes(
    resource: Obj | None, desired: DesiredSettings, build: Build, has_controller: Callable[[str], bool]
) -> SettingsChanges:
    if resource and is_terminating(resource):
        raise ClusterError("The Kueue resource is being deleted", "Run again when it is gone.")
    before = resource["spec"] if resource else {}
    old = read_spec(before, build.likely_version)
    frameworks, asked, notes = choose_frameworks(old.frameworks, desired.frameworks, build, has_controller)
    after = write_spec(before, desired, frameworks, build)
    metadata = {"name": "cluster", "labels": {INSTALLED_LABEL: RHBOK}}
    first = {"apiVersion": f"{RED_HAT_GROUP}/v1", "kind": "Kueue", "metadata": metadata, "spec": after}
    changes = edit_to(resource, resource | {"spec": after}) if resource else [Change.create(first)]
    new = read_spec(after, build.likely_version)
    return SettingsChanges(
        changes, notes, subject="Kueue/cluster", before=before, after=after, old=old, new=new, asked=asked
    )


def config_map_changes(
    config_map: Obj, controller: Obj, desired: DesiredSettings, build: Build, has_controller: Callable[[str], bool]
) -> SettingsChanges:
    import yaml

    before, ref = configuration_in(config_map), ref_of(config_map)
    old = read_configuration(before, build.version, ref.namespace, controller)
    frameworks, asked, notes = choose_frameworks(old.frameworks, desired.frameworks, build, has_controller)
    after = write_configuration(before, desired, frameworks, build, controller)
    changes, warnings, revision = [], [], annotations_of(config_map).get(_REVISION)
    if after != before:
        # A plan also sees the ConfigMap of a release that is yet to be applied, and must list that restart too.
        revision = config_map["metadata"].get("resourceVersion", "unknown")
        documents = [after, *parse_yaml(config_map["data"][CONFIG_KEY], str(ref))[1:]]
        data = {CONFIG_KEY: yaml.safe_dump_all(documents, sort_keys=False)}
        changes += edit(config_map, {"metadata": {"annotations": {_REVISION: revision}}, "data": data})
    if revision:
        changes += edit(controller, {"spec": {"template": {"metadata": {"annotations": {_REVISION: revision}}}}})
    if after.get("manageJobsWithoutQueueName") and not after.get("managedJobsNamespaceSelector"):
        warnings.append(
            "With the label policy None, upstream Kueue holds the jobs and pods of every namespace but kube-system "
            "and its own. Narrow that with managedJobsNamespaceSelector in its ConfigMap."
        )
    new = read_configuration(after, build.version, ref.namespace, controller)
    if build.version is None and desired.gang_scheduling == "None" and _has_gangs(after, _GANGS_SINCE, controller):
        warnings.append(
            f"Kueue's image does not state its version. If that is {version_text(_GANGS_SINCE)} or newer, gang "
            "scheduling stays on. Give its Deployment the label app.kubernetes.io/version, and run again."
        )
    if old.gang_scheduling != "None" and not _has_gangs(before, Build.of_controller(controller).version, controller):
        notes.append(f"From {version_text(_GANGS_SINCE)}, gang scheduling is on unless Kueue's settings turn it off.")
    return SettingsChanges(
        changes, notes, warnings, subject=str(ref), before=before, after=after, old=old, new=new, asked=asked
    )


def _has_gangs(config: Obj, version: Version | None, controller: Obj) -> bool:
    return read_configuration(config, version, controller=controller).gang_scheduling != "None"


def write_spec(current: Obj, desired: DesiredSettings, frameworks: Sequence[str], build: Build) -> Obj:
    """Every change of the spec restarts Kueue, so a default that is in force is not spelled out in an existing one."""
    spec = copy.deepcopy(current) or {"managementState": "Managed"}
    now = read_spec(current, build.likely_version) if current else None
    _put(spec, "config.integrations.frameworks", list(frameworks))
    if desired.preemption_policy not in (None, now and now.preemption_policy):
        _put(spec, "config.preemption.preemptionPolicy", desired.preemption_policy)
    if desired.label_policy not in (None, now and now.label_policy):
        _put(spec, "config.workloadManagement.labelPolicy", desired.label_policy)
    if lacking := [
        build.lacks(key, _SINCE[key]) for key in _SINCE if key in desired.operator and not build.has(_SINCE[key])
    ]:
        raise BadInput(f"In operator_settings, {'; '.join(lacking)}", "Leave it out, or upgrade first.")
    pods_ready = desired.operator.get("pods_ready", {})
    if pods_ready or desired.gang_scheduling not in (None, now and now.gang_scheduling):
        policy = desired.gang_scheduling or read_spec(current, build.likely_version).gang_scheduling
        section = resource_section(dig(current, "config", "gangScheduling"), policy, pods_ready)
        _put(spec, "config.gangScheduling", section)
    _write_operator_settings(spec, desired.operator)
    return spec


def _write_operator_settings(spec: Obj, given: Obj) -> None:
    paths = {
        "log_level": "logLevel",
        "operator_log_level": "operatorLogLevel",
        "external_frameworks": "config.integrations.externalFrameworks",
        "multikueue_external_frameworks": "config.multiKueue.externalFrameworks",
    }
    for key in paths.keys() & given.keys():
        _put(spec, paths[key], given[key])
    if "label_keys_to_copy" in given:
        _put(spec, "config.integrations.labelKeysToCopy", [{"key": key} for key in given["label_keys_to_copy"]])
    if "device_class_mappings" in given:
        old = {item["name"]: item for item in dig(spec, "config", "resources", "deviceClassMappings") or ()}
        mappings = [
            {**old.get(item["name"], {}), "name": item["name"], "deviceClassNames": item["device_class_names"]}
            for item in given["device_class_mappings"]
        ]
        _put(spec, "config.resources.deviceClassMappings", mappings)
    if (sharing := given.get("admission_fair_sharing")) == "Custom":
        _put(spec, "config.admissionFairSharing.configuration", sharing)
        _put(spec, "config.admissionFairSharing.custom.usageHalfLifeTimeSeconds", given["usage_half_life_seconds"])
    elif sharing:
        _put(spec, "config.admissionFairSharing", None if sharing == "None" else {"configuration": sharing})


def write_configuration(
    current: Obj, desired: DesiredSettings, frameworks: Sequence[str], build: Build, controller: Obj | None = None
) -> Obj:
    if desired.operator:
        raise BadInput(
            f"operator_settings ({', '.join(desired.operator)}) are for the Red Hat build, and this is upstream Kueue",
            "Set their counterparts in Kueue's ConfigMap, whose other keys are kept.",
        )
    config, now = copy.deepcopy(current), read_configuration(current, build.version, controller=controller)
    arguments = gate_arguments(controller)
    switch = {"enable": True} if has_switches(config, build.version) else {}
    if list(frameworks) != now.frameworks:
        names = [FRAMEWORKS[name].integration if name in FRAMEWORKS else name for name in frameworks]
        _put(config, "integrations.frameworks", names)
        if "SparkApplication" in set(frameworks) - set(now.frameworks):
            _open_gate(config, "SparkApplicationIntegration", arguments)
    if desired.preemption_policy not in (None, now.preemption_policy):
        sharing = {"preemptionStrategies": list(PREEMPTION_STRATEGIES), **(config.get("fairSharing") or {}), **switch}
        _put(config, "fairSharing", sharing if desired.preemption_policy == "FairSharing" else None)
    if desired.label_policy not in (None, now.label_policy):
        _put(config, "manageJobsWithoutQueueName", desired.label_policy == "None")
    if desired.gang_scheduling and desired.gang_scheduling != now.gang_scheduling:
        return configured(config, desired.gang_scheduling, build.likely_version, arguments)
    return config


def _open_gate(config: Obj, gate: str, arguments: dict[str, bool]) -> None:
    if not arguments:
        _put(config, f"featureGates.{gate}", True)
    elif not arguments.get(gate):
        raise BadInput(
            f"This needs the feature gate {gate}, and Kueue exits if both its file and its arguments have gates",
            f"Add {gate}=true to --feature-gates in its Deployment.",
        )


def _put(obj: Obj, path: str, value: Any) -> None:
    """None and [] take the key out, and with it the sections that it leaves empty, which the schema refuses."""
    key, _dot, rest = path.partition(".")
    if rest:
        obj[key] = obj.get(key) or {}
        _put(obj[key], rest, value)
    else:
        obj[key] = value
    if obj[key] in (None, [], {}):
        del obj[key]
