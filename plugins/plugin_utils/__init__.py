"""Has Python keep the bytecode of the collection's code, which Ansible's own loader would compile anew in every run.

The bytecode goes to Ansible's home, since `ansible-galaxy collection verify` objects to folders added to a collection.
"""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType

_OURS = (f"{__name__}.", f"{__name__.rpartition('.')[0]}.module_utils.")


def bytecode_folder() -> str:
    from ansible import constants

    return os.path.join(constants.ANSIBLE_HOME, "cache", "gpuops.kueue")


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        chosen = sys.pycache_prefix
        sys.pycache_prefix = chosen or bytecode_folder()
        try:
            return super().get_code(fullname)
        except (EOFError, ValueError, TypeError):  # bytecode that a crash cut short
            return self.source_to_code(self.get_data(self.path), self.path)
        finally:
            sys.pycache_prefix = chosen

    def path_stats(self, path: str) -> Mapping[str, int]:
        """A checksum stands for the time, which an image or a package may give to every release alike."""
        source = self.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}


class _Finder:
    @staticmethod
    def find_spec(fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Folders stay with Ansible."""
        if not (path and fullname.startswith(_OURS)):
            return None
        file = os.path.join(path[0], f"{fullname.rpartition('.')[2]}.py")
        return spec_from_file_location(fullname, file, loader=_Loader(fullname, file)) if os.path.isfile(file) else None


# Only in Ansible's own programs: a tool such as ansible-test needs its own finder to stay the first.
if __name__.startswith("ansible_collections.") and "ansible.cli" in sys.modules:
    sys.meta_path.insert(0, _Finder)
