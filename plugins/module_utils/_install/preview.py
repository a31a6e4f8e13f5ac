"""What it takes to install and configure Kueue or LeaderWorkerSet, worked out in one go and without a write."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._api.client import Client
from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, dig, ref_of
from .._olm.operands import rollout_delay, serves_issuers
from .._olm.operator import Operator
from .._olm.packages import CERT_MANAGER, JOBSET, LWS, OPERAND_GROUP, RHBOK, Request
from .._olm.reading import find_operator, has_olm
from .._write.applying import ensure_present
from .._write.edits import Editor
from .configuring import Configuring, RedHatConfiguring, UpstreamConfiguring, configuration_in
from .controller import (
    deployments_named,
    kueue_resource,
    red_hat_build,
    red_hat_version,
    release_of,
    upstream_build,
    upstream_controller,
)
from .options import Settings
from .upgrade import upgrade_consequences
from .upstream import Release, release_to_apply

_OLM_OPTIONS = ("channel", "starting_csv", "approval", "namespace", "source", "source_namespace")


@dataclass
class Preview:
    client: Client
    options: Mapping[str, Any]
    method: str = ""
    pending: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    installed_version: str = ""
    version: str = ""
    frameworks: list[str] = field(default_factory=list)
    scheduler: Obj = field(default_factory=dict)

    def of_lws(self) -> None:
        self._choose_method("lws")
        if self.method == "olm":
            self._cert_manager()
            self._operator("operator", self._request(LWS))
        else:
            self._release("lws")

    def of_kueue(self, settings: Settings) -> None:
        self._choose_method("kueue")
        upgrade = self.options["upgrade"]
        if self.method == "manifest":
            self._settings(self._upstream(settings))
        else:
            settings = self._red_hat_operators(settings)
            if not upgrade or kueue_resource(self.client):
                self._settings(self._red_hat(settings))
        if upgrade and {"operator", "release"} & set(self.pending):
            self.summary += upgrade_consequences(self.client, self.method, self.installed_version, self.version)

    def _choose_method(self, project: str) -> None:
        upstream = upstream_controller(self.client, project)
        self.method = self.options["method"]
        if self.method == "auto":
            red_hat = has_olm(self.client) or (project == "kueue" and red_hat_version(self.client) is not None)
            self.method = "olm" if red_hat and not upstream else "manifest"
        if self.method == "olm" and upstream:
            raise BadInput(
                f"The upstream release is installed as {ref_of(upstream)}, and the operator would add a second",
                "Remove it first, or set the method to auto.",
            )
        unused = ("manifest",) if self.method == "olm" else _OLM_OPTIONS
        if given := [name for name in unused if self.options[name]]:
            self.summary.append(f"Not used with the method {self.method}: {', '.join(given)}.")
        needed = "channel" if self.method == "olm" else "manifest"
        if self.options["upgrade"] and not self.options[needed]:
            raise BadInput(f"An upgrade needs the {needed} to go to", f"Set kueue_operator_{needed}.")

    def _request(self, package: str) -> Request:
        return Request(
            package, **{name: self.options[name] for name in _OLM_OPTIONS}, reinstall=self.options["upgrade"]
        )

    def _companion(self, package: str, channel: str | None) -> Request:
        catalog = {name: self.options[name] for name in ("source", "source_namespace")}
        return Request(package, channel=channel, **catalog)

    def _operator(self, step: str, request: Request) -> str:
        editor = Editor(self.client)
        operator = Operator(self.client, editor, request)
        outcome = operator.install()
        what = f"{outcome['csv']} from the channel {outcome['channel'] or '(default)'} in {outcome['namespace']}"
        if editor.done:
            self.summary.append(f"{what}: {', '.join(map(str, editor.done))}.")
        else:
            self.summary.append(f"{what}: {f'not ready, as {operator.delay.seen}' if operator.delay else 'ready'}.")
        if editor.done or operator.delay:
            self.pending.append(step)
        self.summary += operator.notes
        self.warnings += operator.warnings
        return str(outcome["version"])

    def _cert_manager(self) -> None:
        request = self._companion(CERT_MANAGER, self.options["cert_manager_channel"])
        found = find_operator(self.client, request) if has_olm(self.client) else None
        if not (found and (found.subscription or found.parked)) and serves_issuers(self.client):
            deployments = self.client.resource("apps", "Deployment")
            controllers = deployments_named(self.client, "cert-manager") or self.client.list(
                deployments, labels="app.kubernetes.io/name=cert-manager", metadata_only=True
            )
            if controllers:
                self.summary.append(f"cert-manager is there already, as {ref_of(controllers[0])}, and is used.")
                return
            # The operator's own kind, with nothing running, is what uninstalling that operator leaves behind.
            if self.client.find(OPERAND_GROUP, "CertManager") is None and not request.channel:
                self.warnings.append(
                    "The cluster serves cert-manager's API, so none is installed, but its controller was not found. "
                    "If there is none, set kueue_operator_cert_manager_channel to stable-v1."
                )
                return
        self._operator("cert-manager", request)

    def _red_hat_operators(self, settings: Settings) -> Settings:
        """Returns the settings, with JobSet among the frameworks whose controller is to come."""
        installed = red_hat_version(self.client)
        self.installed_version = installed or ""
        if self.options["upgrade"]:
            found = find_operator(self.client, Request(RHBOK))
            if not (found.subscription or found.csvs or found.parked):
                raise BadInput("OLM has not installed Kueue here, so there is nothing to upgrade", "Run site.yml.")
        else:
            self._cert_manager()
        wish = settings.frameworks
        if "JobSet" in wish.required:
            if upstream := upstream_controller(self.client, "jobset"):
                self.summary.append(f"JobSet is there already, as {ref_of(upstream)}, and is used.")
            else:
                self._operator("jobset", self._companion(JOBSET, self.options["jobset_channel"]))
            others = [name for name in wish.required if name != "JobSet"]
            settings = replace(settings, frameworks=replace(wish, required=others, if_known=[*wish.if_known, "JobSet"]))
        if installed == "" and not (has_olm(self.client) and find_operator(self.client, Request(RHBOK)).parked):
            self.summary.append("The Red Hat build of Kueue was installed without a Subscription, and is used.")
        else:
            self.version = self._operator("operator", self._request(RHBOK))
        return settings

    def _red_hat(self, settings: Settings) -> Configuring:
        configuring = RedHatConfiguring(self.client, red_hat_build(self.version), settings)
        configuring.write()
        self.scheduler["namespaces"] = "opted_in"
        return configuring

    def _release(self, project: str) -> Release:
        release = release_to_apply(self.client, project, self.options["manifest"])
        if self.options["upgrade"] and not (release.installed and release.definitions):
            raise BadInput(
                "This collection has not installed Kueue here, so it does not upgrade it",
                "Run site.yml, or upgrade it as it was installed.",
            )
        changes = ensure_present(self.client, release.definitions)["changes"]
        delay = None if changes else rollout_delay(release.installed or release.controller)
        self.version = release_of(release.controller)
        self.installed_version = release_of(release.installed) if release.installed else ""
        state = f"{len(changes)} objects to apply" if changes else f"not ready: {delay.seen}" if delay else "ready"
        self.summary.append(
            f"{project} {self.version or '(version unknown)'} as {ref_of(release.controller)}: {state}."
        )
        # A controller that is down is left to the settings' step, which may be what mends it.
        if changes or (delay and project != "kueue"):
            self.pending.append("release")
        self.warnings += release.warnings
        return release

    def _upstream(self, settings: Settings) -> Configuring:
        release = self._release("kueue")
        configuring = UpstreamConfiguring(self.client, release.installed or release.controller, settings)
        configuring.build = upstream_build(release.controller)
        if new_config_map := release.config_map:
            config = configuring.work_out(configuration_in(new_config_map))
            configuring.subject, configuring.changed = str(ref_of(new_config_map)), config != configuring.before
            if not dig(config, "managedJobsNamespaceSelector"):
                self.scheduler["namespaces"] = "all"
        else:
            configuring.write()
        return configuring

    def _settings(self, configuring: Configuring) -> None:
        delay = None if configuring.changed or self.pending else configuring.delay()
        if configuring.changed:
            differences = "; ".join(configuring.differences()) or "other settings"
            self.summary.append(f"{configuring.subject}: {differences}. Kueue's controller (re)starts.")
        else:
            self.summary.append(f"{configuring.subject}: {f'not ready, as {delay.seen}' if delay else 'no change'}.")
        if configuring.changed or delay:
            self.pending.append("settings")
        self.summary += configuring.choice.notes
        self.warnings += configuring.warnings
        self.frameworks = configuring.choice.asked
        scheduling = configuring.scheduling
        self.scheduler |= {key: getattr(scheduling, key) for key in ("preemption_policy", "label_policy", "frameworks")}
        if version := configuring.build.version:
            self.scheduler["version"] = f"{version[0]}.{version[1]}"
