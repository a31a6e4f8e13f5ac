import json
import os
import shutil
import subprocess
import sys

from plugins import plugin_utils

PROGRAM = """
import json, sys
import ansible.cli
from ansible.utils.collection_loader._collection_finder import _AnsibleCollectionFinder
_AnsibleCollectionFinder([sys.argv[1]])._install()
compiled = []
sys.addaudithook(lambda event, args: event == "compile" and compiled.append(str(args[1])))
from ansible_collections.gpuops.kueue.plugins.plugin_utils._subject import leaf
print(json.dumps([leaf.VALUE, any(name.endswith("leaf.py") for name in compiled)]))
"""


def test_a_file_is_compiled_again_only_if_its_bytecode_does_not_fit(tmp_path):
    folder = tmp_path / "ansible_collections/gpuops/kueue/plugins/plugin_utils"
    leaf = folder / "_subject" / "leaf.py"
    leaf.parent.mkdir(parents=True)
    shutil.copy(plugin_utils.__file__, folder)

    def release(value):
        leaf.write_text(f"VALUE = {value}")
        os.utime(leaf, (0, 0))

    def value_and_whether_compiled(home=tmp_path / "home"):
        command, variables = [sys.executable, "-c", PROGRAM, tmp_path], {"ANSIBLE_HOME": home, "HOME": tmp_path}
        variables |= {"ANSIBLE_LOCAL_TEMP": tmp_path, "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
        return json.loads(subprocess.check_output(command, env=variables, stdin=subprocess.DEVNULL))

    release(1)
    assert value_and_whether_compiled() == [1, True]
    assert value_and_whether_compiled() == [1, False]
    release(2)
    assert value_and_whether_compiled() == [2, True]
    (bytecode,) = tmp_path.rglob("leaf.*.pyc")
    assert bytecode.is_relative_to(tmp_path / "home" / "cache" / "gpuops.kueue")
    bytecode.write_bytes(bytecode.read_bytes()[:30])
    assert value_and_whether_compiled() == [2, True]
    assert value_and_whether_compiled(home=leaf) == [2, True]  # where nothing can be written
