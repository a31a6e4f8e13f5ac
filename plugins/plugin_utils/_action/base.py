"""What every action does around its work: plain arguments in, modules for the cluster, no secret out."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.utils.color import stringc
from ansible.utils.display import Display

from ...module_utils._api.connection import CONNECTION_SPEC, connection_options, secrets_of, without_secrets
from ...module_utils._k8s.errors import ClusterError
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import listing
from .._inputs.files.locating import Files
from .._inputs.snapshots import load_snapshot, parse_snapshot
from .arguments import faults_of, plain
from .failing import REFUSAL, printed_once
from .garbage import without_cycle_collection
from .narrating import NarratingAction

_COLOURS = {
    "ok": "COLOR_OK",
    "changed": "COLOR_CHANGED",
    "error": "COLOR_ERROR",
    "warn": "COLOR_WARN",
    "add": "COLOR_DIFF_ADD",
    "remove": "COLOR_DIFF_REMOVE",
    "title": "COLOR_HIGHLIGHT",
}


class ActionError(Exception):
    """Fails the task with this message."""


class ClusterAction(NarratingAction):
    """A subclass gives ARGUMENT_SPEC and `act`. The connection options are added."""

    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {}
    _supports_check_mode = True

    def act(self, options: Obj) -> Obj:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Obj | None = None) -> Obj:
        result: Obj = {**super().run(tmp, task_vars), "changed": False}
        self.check_mode, self.diff_mode = bool(self._task.check_mode), bool(self._task.diff)
        self.files = Files(self._find, self._decrypt)
        self._variables = task_vars or {}
        self._warnings: list[str] = []
        self._connection_options: Obj = {}
        self._shown = ""
        try:
            arguments = plain(self._task.args)
            self._connection_options = connection_options(arguments)
            if refusal := arguments.pop(REFUSAL, None):
                raise ActionError(refusal)
            with without_cycle_collection():
                result |= self.act(self._validated(arguments))
        except (ActionError, ClusterError) as error:
            result |= {"failed": True, "msg": self._scrubbed(str(error))}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        result |= {"warnings": self._warnings} if self._warnings else {}
        return printed_once(self._task, self._variables.get("inventory_hostname", ""), result, self._shown)

    def call(self, module: str, **arguments: Any) -> Obj:
        """The result of one of this collection's modules, failed or not."""
        result: Obj = self._execute_module(
            module_name=f"gpuops.kueue.{module}",
            module_args={**self._connection_options, **arguments},
            task_vars=self._variables,
        )
        self.warn(result.get("warnings", ()))
        return result

    def warn(self, warnings: Iterable[str]) -> None:
        self._warnings += [warning for warning in warnings if warning not in self._warnings]

    def read(self, module: str, **arguments: Any) -> Obj:
        """The result of a module whose failure fails the task."""
        result = self.call(module, **arguments)
        if result.get("failed"):
            raise ActionError(failure_of(result))
        return result

    def read_snapshot(
        self, entries: list[Any] | None, finished: bool = False, work: bool = True
    ) -> tuple[Snapshot, list[Finding]]:
        """From the `snapshot` option if it is given, even empty, and else from the cluster."""
        if entries is not None:
            return load_snapshot(entries, self.files, int(time.time()))
        result = self.read("cluster_info", finished=finished, _whole=True, _work=work)
        return parse_snapshot(str.__str__(result.pop("snapshot"))), []

    def show(self, text: str) -> None:
        """Prints a report. Should the task fail, its message does not repeat the findings in there."""
        if not self._task.no_log:
            self._shown = text
        self._print(text)

    def show_saved(self, paths: Iterable[str]) -> None:
        if names := [str(Path(path).absolute()) for path in paths]:
            self._print(f"Saved {listing(names, len(names))}")

    def _print(self, text: str) -> None:
        if not self._task.no_log:
            # With several clusters, each block must say whose it is.
            host = self._variables.get("inventory_hostname")
            several = len(self._variables.get("ansible_play_hosts_all") or ()) > 1
            Display().display(self._scrubbed(f"[{host}]\n{text}" if several else text))

    @staticmethod
    def paint(text: str, role: str) -> str:
        return str(stringc(text, getattr(constants, _COLOURS[role])))

    def _validated(self, arguments: Obj) -> Obj:
        validation = ArgumentSpecValidator({**CONNECTION_SPEC, **self.ARGUMENT_SPEC}).validate(arguments)
        if validation.error_messages:
            raise ActionError(f"Bad options for {self._task.action}: {faults_of(validation.error_messages)}")
        options: Obj = validation.validated_parameters
        return options

    def _find(self, name: str) -> Path:
        """Where Ansible looks for files, then the current folder, then the inventory's."""
        path = Path(name).expanduser()
        # On ansible-core 2.16 the search path lacks the folder of a playbook that is written as JSON.
        searched = [*self._task.get_search_path(), self._loader.get_basedir()]
        folders = [
            *(Path(folder) / inner for folder in searched for inner in ("files", "")),
            Path.cwd(),
            Path(self._variables.get("inventory_dir") or "."),
        ]
        found = next((folder / path for folder in folders if (folder / path).exists()), path)
        return found.relative_to(Path.cwd()) if found.is_relative_to(Path.cwd()) else found

    def _decrypt(self, ciphertext: bytes) -> bytes:
        return bytes(self._loader._vault.decrypt(ciphertext))

    def _scrubbed(self, text: str) -> str:
        return without_secrets(secrets_of(self._connection_options), text)


def failure_of(result: Mapping[str, Any]) -> str:
    return str(result.get("msg") or result.get("module_stderr") or json.dumps(plain(result)))
