import json
import subprocess
import sys
import zipfile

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


def test_each_file_of_the_zip_is_compiled_once_and_keeps_its_name(tmp_path):
    archive = tmp_path / "payload.zip"
    with zipfile.ZipFile(archive, "w") as payload:
        payload.write(compile_once.__file__, "shipped/compile_once.py")
        for name in ("__init__", "plain", "inner/__init__", "inner/leaf"):
            payload.writestr(f"shipped/{name}.py", f"VALUE = {name!r}")

    def after_importing(first):
        command = [sys.executable, "-c", PROGRAM.format(first=first), archive]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    (usual, _), (seen, compiled) = after_importing("plain"), after_importing("compile_once")
    assert seen == usual
    assert compiled == [f"{archive}/shipped/inner/__init__.py", f"{archive}/shipped/inner/leaf.py"]
