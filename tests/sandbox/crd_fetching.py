"""Fetches the real CRDs of crd_sources.yml into the cache: python -m tests.sandbox.crd_fetching."""

import argparse
import hashlib
import sys
import time
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

import yaml

from tests.sandbox.programs import cache_folder

SOURCES = Path(__file__).with_name("crd_sources.yml")
SERVER = "https://raw.githubusercontent.com"
PAUSES = (2, 10, 30)  # seconds before each further attempt


class FetchError(Exception):
    pass


class Source(NamedTuple):
    name: str  # SET/GROUP_PLURAL.yaml
    address: str  # OWNER/REPOSITORY/COMMIT/PATH
    sha256: str

    def matches(self, content):
        return hashlib.sha256(content).hexdigest() == self.sha256


def sources():
    return [
        Source(
            f"{row['set']}/{name}",
            "/".join([row["repository"], row["commit"], row["folder"], row.get("upstream_names", {}).get(name, name)]),
            sha256,
        )
        for row in yaml.safe_load(SOURCES.read_text())
        for name, sha256 in row["files"].items()
    ]


def fetch(wanted, folder, server, pauses=PAUSES):
    """Fetches what the folder lacks, or holds with other content. Returns how many files that was."""
    missing = [one for one in wanted if not ((path := folder / one.name).is_file() and one.matches(path.read_bytes()))]
    for source in missing:
        url = f"{server.rstrip('/')}/{source.address}"
        content = _download(url, pauses)
        if not source.matches(content):
            raise FetchError(
                f"{url} does not have the SHA-256 that {SOURCES.name} gives for {source.name}, so it was not saved. "
                "If you changed its commit, change its checksum too. If not, something on the way altered the file."
            )
        (folder / source.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / source.name).write_bytes(content)
    return len(missing)


def _download(url, pauses):
    try:
        with urlopen(url, timeout=60) as response:
            return response.read()
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError) and error.code == 404:
            raise FetchError(
                f"{url} does not exist. Check its repository, commit and folder in {SOURCES.name}."
            ) from None
        if not pauses:
            raise FetchError(f"{url} could not be fetched: {error}. Check the network, and run this again.") from None
    time.sleep(pauses[0])
    return _download(url, pauses[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", default=SERVER, help="a mirror that serves OWNER/REPOSITORY/COMMIT/PATH")
    folder, wanted = cache_folder() / "crds", sources()
    try:
        fetched = fetch(wanted, folder, parser.parse_args().server)
    except FetchError as error:
        sys.exit(str(error))
    print(f"{len(wanted)} CRDs are in place, of which {fetched} were fetched. To test against them:")
    print(f"export KUEUE_TEST_CRDS={folder}")


if __name__ == "__main__":
    main()
