import stat

import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._snapshot.private_file import check_destination, save


def test_the_same_content_is_saved_again_only_if_others_could_read_it(tmp_path):
    path = tmp_path / "snapshot.json"
    path.write_bytes(b"same")
    path.chmod(0o644)
    assert [save(str(path), b"same", check_mode) for check_mode in (True, False, False)] == [True, True, False]
    assert (stat.S_IMODE(path.stat().st_mode), list(tmp_path.iterdir())) == (0o600, [path])


@pytest.mark.parametrize(("name", "words"), [("", "not a regular file"), ("missing/a", "does not exist")])
def test_destinations_that_are_refused(tmp_path, name, words):
    with pytest.raises(BadInput, match=words):
        check_destination(str(tmp_path / name))
