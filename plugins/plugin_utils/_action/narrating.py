"""Shows what a module says of its waits, while it runs."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ansible.plugins.action import ActionBase, normal
from ansible.utils.display import Display

from ...module_utils._api.compile_once import FOLDER_VARIABLE
from ...module_utils._api.narration import FILE_VARIABLE
from ...module_utils._k8s.kinds import Obj
from .. import bytecode_folder
from .failing import REFUSAL, printed_once
from .garbage import without_cycle_collection

_PAUSE = 0.5  # seconds between two looks at the file


class NarratingAction(ActionBase):  # type: ignore[misc]
    def _execute_module(self, *arguments: Any, **options: Any) -> Obj:
        with self._narration(options.get("task_vars") or {}), self._environment(_for_bytecode()):
            result: Obj = super()._execute_module(*arguments, **options)
        return result

    @contextmanager
    def _environment(self, added: dict[str, str]) -> Iterator[None]:
        given = self._task.environment
        self._task.environment = [*(given if isinstance(given, list) else [given]), added]
        try:
            yield
        finally:
            self._task.environment = given

    @contextmanager
    def _narration(self, variables: Obj) -> Iterator[None]:
        if self._task.no_log or self._task.async_val:
            yield
            return
        several = len(variables.get("ansible_play_hosts_all") or ()) > 1
        whose = f"[{variables.get('inventory_hostname')}] " if several else ""
        ended = threading.Event()

        with tempfile.NamedTemporaryFile("rb", prefix="gpuops-kueue-") as file:

            def show() -> None:
                unfinished = b""
                while not ended.wait(_PAUSE):
                    *lines, unfinished = (unfinished + file.read()).split(b"\n")
                    for line in lines:
                        Display().display(whose + line.decode(errors="replace"))

            reader = threading.Thread(target=show, daemon=True)
            reader.start()
            try:
                with self._environment({FILE_VARIABLE: file.name}):
                    yield
            finally:
                ended.set()
                reader.join()


def _for_bytecode() -> dict[str, str]:
    folder = os.path.join(bytecode_folder(), "modules")
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return {FOLDER_VARIABLE: folder}


class NarratedModule(NarratingAction, normal.ActionModule):  # type: ignore[misc]
    """Runs the module of the task's name as Ansible would without an action."""

    def _execute_module(self, *arguments: Any, **options: Any) -> Obj:
        refusal = self._task.args.pop(REFUSAL, None)
        if refusal:
            result = {"changed": False, "failed": True, "msg": refusal}
        else:
            with without_cycle_collection():
                result = super()._execute_module(*arguments, **options)
        return printed_once(self._task, options["task_vars"].get("inventory_hostname", ""), result)
