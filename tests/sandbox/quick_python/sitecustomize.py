"""Spares the tests' many short runs of Ansible the work that Python would repeat in each.

It keeps the bytecode of Ansible's own part of a module's zip file, by its source's hash. It also keeps Python from
searching all that is imported for reference cycles, at the start, after each fork and at the end.
"""

import _imp
import atexit
import gc
import marshal
import os
import sys
import zipimport
from hashlib import sha256

_compile_source = getattr(zipimport, "_compile_source", None)


def _compile_once(path, source, *rest):
    name = f"{sha256(source).hexdigest()}.{sys.implementation.cache_tag}"
    kept = os.path.join(os.environ["SANDBOX_BYTECODE"], name)
    try:
        with open(kept, "rb") as file:
            code = marshal.loads(file.read())
    except (OSError, EOFError, ValueError):
        code = _compile_source(path, source, *rest)
        with open(f"{kept}.{os.getpid()}", "wb") as file:
            marshal.dump(code, file)
        os.replace(file.name, kept)
    _imp._fix_co_filename(code, path)
    return code


if _compile_source and "SANDBOX_BYTECODE" in os.environ:
    zipimport._compile_source = _compile_once
gc.set_threshold(500_000)
atexit.register(gc.freeze)
