"""Importing this first makes a module start sooner.

Ansible ships a module's source in a zip file. Python compiles each file of a zip twice: once only to learn its name.
"""

from __future__ import annotations

import os
import sys
from zipimport import zipimporter


class _Importer(zipimporter):
    def get_filename(self, fullname: str) -> str:
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"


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
