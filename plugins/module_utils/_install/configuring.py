"""Writing Kueue's settings where its kind of installation keeps them, and waiting until they are in force."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from .._api.client import Client
from .._api.waiting import wait_until
from .._k8s.errors import AlreadyExists, ClusterError, NotInstalled
from .._k8s.kinds import Obj, annotations_of, condition_of, dig, is_terminating, namespace_of, ref_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._k8s.yaml_documents import parse_yaml
from .._olm.operands import serves_issuers
from .._olm.packages import INSTALLED_LABEL, RHBOK
from .controller import (
    RESOURCE_GROUP,
    api_delay,
    deployment_delay,
    has_controller,
    kueue_resource,
    operand_deployment,
    red_hat_build,
    red_hat_delay,
    red_hat_version,
    upgrade_delay,
    upstream_build,
    upstream_controller,
)
from .frameworks import Build, Choice, choose_frameworks
from .options import Settings
from .settings import CONFIGURATION, RESOURCE, Dialect, Scheduling

CONFIG_KEY = "controller_manager_config.yaml"
# Kueue reads its file once. This goes on the ConfigMap with each change and then on the pods, which restarts them;
# a run that breaks between the two leaves them different, so the next one knows.
_REVISION = "gpuops.kueue/config-revision"


class Configuring:
    """`before` and `after` are the resource's spec, or the configuration file's content."""

    dialect: Dialect

    def __init__(self, client: Client, build: Build, settings: Settings) -> None:
        self.client, self.build, self.settings = client, build, settings
        self.before: Obj = {}
        self.after: Obj = {}
        self.choice = Choice([], [], [])
        self.changed = False
        self.subject = ""
        self.warnings: list[str] = []

    def write(self) -> None:
        """With a read-only client, only works out what would be written."""
        raise NotImplementedError

    def delay(self) -> NotYet | None:
        raise NotImplementedError

    def wait(self, timeout: float) -> None:
        wait_until("Kueue to run with its settings", self.delay, timeout)

    @property
    def scheduling(self) -> Scheduling:
        return self.dialect.read(self.after)

    def differences(self) -> list[str]:
        old, new = self.dialect.read(self.before), self.scheduling
        added = [name for name in new.frameworks if name not in old.frameworks]
        removed = [name for name in old.frameworks if name not in new.frameworks]
        lines = [f"{verb} {listing(names, 20)}" for verb, names in (("add", added), ("remove", removed)) if names]
        policies = zip(Scheduling._fields[1:], old[1:], new[1:], strict=True)
        return lines + [f"{name} {was} -> {now}" for name, was, now in policies if was != now]

    def work_out(self, current: Obj) -> Obj:
        frameworks = self.dialect.read(current).frameworks
        available = partial(has_controller, self.client, self.build)
        self.choice = choose_frameworks(frameworks, self.settings.frameworks, self.build, available)
        self.before = current
        self.after = self.dialect.write(current, self.settings, self.choice.frameworks, self.build)
        return self.after


class RedHatConfiguring(Configuring):
    dialect = RESOURCE
    _degraded: Obj | None = None

    def write(self) -> None:
        self.subject = "Kueue/cluster"
        if (resource := kueue_resource(self.client)) is None:
            with suppress(AlreadyExists):  # OpenShift AI makes one too
                return self._create()
            resource = kueue_resource(self.client)
        if resource is None or is_terminating(resource):
            raise ClusterError("The Kueue resource is being deleted", "Run again when it is gone.")
        before, after = self.client.edit(resource, lambda obj: obj.update(spec=self.work_out(obj["spec"])))
        self.before, self.changed = before["spec"], before["spec"] != after["spec"]
        return None

    def delay(self) -> NotYet | None:
        resource, deployment = kueue_resource(self.client), operand_deployment(self.client)
        delay = red_hat_delay(resource, deployment) or upgrade_delay(self.client, deployment)
        degraded = condition_of(resource or {}, "Degraded") or {}
        lacking = degraded.get("status") == "True" and degraded.get("reason") == "MissingDependencies"
        self.warnings = [f"The Kueue resource is Degraded: {degraded.get('message')}"] if lacking else []
        return delay or api_delay(self.client, self.build)

    def _create(self) -> None:
        metadata = {"name": "cluster", "labels": {INSTALLED_LABEL: RHBOK}}
        spec = self.work_out({})
        if not self.client.read_only:
            self.client.create(
                {"apiVersion": f"{RESOURCE_GROUP}/v1", "kind": "Kueue", "metadata": metadata, "spec": spec}
            )
        self.changed = True


class UpstreamConfiguring(Configuring):
    dialect = CONFIGURATION

    def __init__(self, client: Client, deployment: Obj, settings: Settings) -> None:
        super().__init__(client, upstream_build(deployment), settings)
        self._deployment = deployment

    def write(self) -> None:
        before, after = self.client.edit(self.config_map(), self._rewrite)
        self.subject, self.changed = str(ref_of(before)), before != after
        if revision := annotations_of(after).get(_REVISION):

            def restart(deployment: Obj) -> None:
                metadata = deployment["spec"]["template"]["metadata"]
                metadata["annotations"] = {**(metadata.get("annotations") or {}), _REVISION: revision}

            before, after = self.client.edit(self._deployment, restart)
            self.changed |= before != after

    def delay(self) -> NotYet | None:
        return deployment_delay(self.client, self._deployment) or api_delay(self.client, self.build)

    def config_map(self) -> Obj:
        volumes = self._deployment["spec"]["template"]["spec"].get("volumes") or ()
        for name in filter(None, (dig(volume, "configMap", "name") for volume in volumes)):
            found = self.client.get(self.client.resource("", "ConfigMap"), name, namespace_of(self._deployment))
            if found and dig(found, "data", CONFIG_KEY):
                return found
        raise ClusterError(
            f"{ref_of(self._deployment)} mounts no ConfigMap with the key {CONFIG_KEY}",
            "Restore it from Kueue's release manifest.",
        )

    def work_out(self, current: Obj) -> Obj:
        after = super().work_out(current)
        if after.get("manageJobsWithoutQueueName") and not after.get("managedJobsNamespaceSelector"):
            self.warnings = [
                "With the label policy None, upstream Kueue holds the jobs and pods of every namespace but kube-system "
                "and its own. Narrow that with managedJobsNamespaceSelector in its ConfigMap."
            ]
        return after

    def _rewrite(self, config_map: Obj) -> None:
        config = configuration_in(config_map)
        if self.work_out(config) != config:
            import yaml

            config_map["data"][CONFIG_KEY] = yaml.safe_dump(self.after, sort_keys=False)
            metadata = config_map["metadata"]
            metadata["annotations"] = {**annotations_of(config_map), _REVISION: metadata["resourceVersion"]}


def configuration_in(config_map: Obj) -> Obj:
    what = f"{CONFIG_KEY} in {ref_of(config_map)}"
    documents = parse_yaml(config_map["data"][CONFIG_KEY], what)
    if len(documents) != 1 or dig(documents[0], "kind") != "Configuration":
        raise ClusterError(f"{what} is not one Kueue Configuration", "Correct the file.")
    return dict(documents[0])


def configuring_for(client: Client, settings: Settings, operator_version: str | None = None) -> Configuring:
    """`operator_version` is the one to come. It counts only for a client that does not write."""
    if client.read_only and operator_version:
        return RedHatConfiguring(client, red_hat_build(operator_version), settings)
    if (installed := red_hat_version(client)) is not None:
        if not serves_issuers(client):
            raise NotInstalled(
                "cert-manager is not installed, and the Red Hat build of Kueue does nothing without it",
                "Install it first, as the role kueue_operator does.",
            )
        return RedHatConfiguring(client, red_hat_build(installed), settings)
    if deployment := upstream_controller(client):
        return UpstreamConfiguring(client, deployment, settings)
    raise NotInstalled(
        "Neither the Red Hat build of Kueue nor upstream Kueue is installed",
        "Install it first with the role kueue_operator. To check settings beforehand, set operator_version.",
    )
