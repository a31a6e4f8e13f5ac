import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.sandbox.crd_fetching import FetchError, Source, fetch, sources
from tests.sandbox.crd_sets import SETS, crds_of, plural_of, real_crds_folder

CONTENT = b"kind: CustomResourceDefinition\n"
SOURCE = Source("set/group_things.yaml", "owner/repository/abc/things.yaml", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def fetching(tmp_path, monkeypatch):
    """Fetches SOURCE from a server that gives these answers in turn."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0) if self.path == f"/{SOURCE.address}" else (404, b"")
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    def run(*given):
        answers[:] = given
        return fetch([SOURCE], tmp_path, f"http://127.0.0.1:{server.server_port}", pauses=(0,))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        server.shutdown()


def test_the_table_pins_exactly_the_crds_that_the_sandbox_loads():
    loaded = [
        f"{name}/{group}_{plural_of(kind)}.yaml"
        for name in SETS.keys() - {"package-server"}
        for group, _, _, kinds in SETS[name]
        for kind in kinds.split()
    ]
    assert sorted(source.name for source in sources()) == sorted(loaded)
    assert all(re.fullmatch("[0-9a-f]{40}", source.address.split("/")[2]) for source in sources())


def test_a_file_is_fetched_once_and_again_when_it_is_damaged(fetching, tmp_path):
    assert fetching((503, b""), (200, CONTENT)) == 1
    assert fetching() == 0
    (tmp_path / SOURCE.name).write_bytes(CONTENT[:5])
    assert fetching((200, CONTENT)) == 1
    assert (tmp_path / SOURCE.name).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([(200, b"something else")], "does not have the SHA-256"),
        ([(404, b"")], "does not exist"),
        ([(429, b""), (503, b"")], "could not be fetched: HTTP Error 503"),
    ],
)
def test_a_failure_names_the_address_and_saves_nothing(fetching, tmp_path, answers, words):
    with pytest.raises(FetchError, match=f"{SOURCE.address} {words}"):
        fetching(*answers)
    assert list(tmp_path.iterdir()) == []


def test_crds_that_were_asked_for_and_are_missing_are_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("KUEUE_TEST_CRDS", str(tmp_path / "absent"))
    with pytest.raises(RuntimeError, match="make crds"):
        real_crds_folder()
    monkeypatch.setenv("KUEUE_TEST_CRDS", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="clusterpolicies"):
        crds_of("nvidia")
