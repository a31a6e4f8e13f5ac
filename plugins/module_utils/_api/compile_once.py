"""Importing this first makes a module start sooner.

Ansible ships a module's source in a zip file, anew for every task. Python keeps no bytecode of a zip, and compiles
each file twice: once only to learn its name. Here the bytecode is kept in a folder that the action names.
"""

from __future__ import annotations

import marshal
import os
import stat
import sys
from contextlib import suppress
from importlib.util import source_hash
from types import CodeType
from zipimport import zipimporter

FOLDER_VARIABLE = "GPUOPS_KUEUE_BYTECODE"


class _Importer(zipimporter):
    def get_filename(self, fullname: str) -> str:
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"

    def get_code(self, fullname: str) -> CodeType:
        folder = _private_folder()
        if not folder:
            return super().get_code(fullname)
        path = os.path.relpath(self.get_filename(fullname), self.archive)  # the archive has a new name in each task
        source = self.get_data(path)
        kept = os.path.join(folder, f"{fullname}.{sys.implementation.cache_tag}-{sys.flags.optimize}")
        if code := _kept_code(kept, source):
            return code
        code = compile(source, path, "exec", dont_inherit=True)
        _keep(kept, source, marshal.dumps(code))
        return code


def _private_folder() -> str:
    """On another host, or as another user, the module must not run what somebody else could have put there."""
    with suppress(OSError, KeyError):
        found = os.stat(folder := os.environ[FOLDER_VARIABLE])
        if found.st_uid == os.geteuid() and not found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            return folder
    return ""


def _kept_code(path: str, source: bytes) -> CodeType | None:
    """The checksum also tells of a file that a crash, or another task that wrote it too, has spoilt."""
    with suppress(OSError), open(path, "rb") as file:
        checksum, bytecode = file.read(len(source_hash(b""))), file.read()
        if checksum == source_hash(source + bytecode):
            code: CodeType = marshal.loads(bytecode)
            return code
    return None


def _keep(path: str, source: bytes, bytecode: bytes) -> None:
    with suppress(OSError), open(path, "wb") as file:
        file.write(source_hash(source + bytecode) + bytecode)


def _take_over(archive: str) -> None:
    def importer_of(path: str) -> _Importer:
        if not path.startswith(archive):
            raise ImportError(path)  # the next hook's turn
        return _Importer(path)

    sys.path_hooks.insert(0, importer_of)
    for path in [path for path in sys.path_importer_cache if path.startswith(archive)]:
        del sys.path_importer_cache[path]


if isinstance(_loader := getattr(__spec__, "loader", None), zipimporter):
    _take_over(_loader.archive)
