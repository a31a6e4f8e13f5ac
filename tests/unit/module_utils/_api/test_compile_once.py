import json
import os
import subprocess
import sys
import zipfile

import pytest

from plugins.module_utils._api import compile_once

PROGRAM = """
import json, sys
sys.path.insert(0, sys.argv[1])
import shipped.{first}
compiled = []
sys.addaudithook(lambda event, args: event == "compile" and compiled.append(args[1]))
from shipped.inner import leaf
import shipped.inner as inner
print(json.dumps([[inner.__file__, inner.__path__, leaf.__file__, leaf.VALUE], compiled]))
"""
BOTH = ["shipped/inner/__init__.py", "shipped/inner/leaf.py"]


def packed(archive, value="one"):
    with zipfile.ZipFile(archive, "w") as payload:
        payload.write(compile_once.__file__, "shipped/compile_once.py")
        for name in ("__init__", "plain", "inner/__init__"):
            payload.writestr(f"shipped/{name}.py", f"VALUE = {name!r}")
        payload.writestr("shipped/inner/leaf.py", f"VALUE = {value!r}")
    return archive


def seen_and_compiled(archive, first="compile_once", folder=None, before=""):
    command = [sys.executable, "-c", before + PROGRAM.format(first=first), archive]
    variables = os.environ | ({compile_once.FOLDER_VARIABLE: str(folder)} if folder else {})
    return json.loads(subprocess.run(command, capture_output=True, check=True, env=variables).stdout)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bytecode").mkdir(mode=0o700)
    return tmp_path / "bytecode"


def test_each_file_of_the_zip_is_compiled_once_and_keeps_its_name(tmp_path, folder):
    archive = packed(tmp_path / "payload.zip")
    usual, _ = seen_and_compiled(archive, "plain")
    assert seen_and_compiled(archive) == [usual, [f"{archive}/{name}" for name in BOTH]]
    assert seen_and_compiled(archive, folder=folder) == [usual, BOTH]


def test_a_later_task_compiles_only_what_has_changed_or_is_spoilt(tmp_path, folder):
    def value_and_compiled(archive, value):
        seen, compiled = seen_and_compiled(packed(tmp_path / archive, value), folder=folder)
        return seen[-1], compiled

    assert value_and_compiled("first.zip", "one") == ("one", BOTH)
    assert value_and_compiled("second.zip", "one") == ("one", [])
    assert value_and_compiled("third.zip", "two") == ("two", BOTH[1:])
    (kept,) = folder.glob("shipped.inner.leaf.*")
    for spoilt in (kept.read_bytes().replace(b"two", b"six"), kept.read_bytes()[:20], b""):
        kept.write_bytes(spoilt)
        assert value_and_compiled("fourth.zip", "two") == ("two", BOTH[1:])


@pytest.mark.parametrize(
    ("mode", "before"), [(0o770, ""), (0o700, "import os; os.geteuid = lambda: 4711")], ids=["shared", "another's"]
)
def test_a_folder_that_is_not_private_is_neither_read_nor_written(tmp_path, folder, mode, before):
    seen_and_compiled(packed(tmp_path / "first.zip"), folder=folder)
    kept = {file: file.read_bytes() for file in folder.iterdir()}
    folder.chmod(mode)
    archive = packed(tmp_path / "second.zip", "two")
    assert seen_and_compiled(archive, folder=folder, before=before)[1] == [f"{archive}/{name}" for name in BOTH]
    assert {file: file.read_bytes() for file in folder.iterdir()} == kept


def test_the_folder_is_not_made_on_a_host_that_lacks_it(tmp_path):
    assert seen_and_compiled(packed(tmp_path / "payload.zip"), folder=tmp_path / "none")[0][-1] == "one"
    assert not (tmp_path / "none").exists()
