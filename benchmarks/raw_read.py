"""The least that any plan must do: fetch the queues, nodes and work page by page, parse each page and drop it."""

import gc
import json
import os
import ssl
import sys
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def count(url: str, tls: ssl.SSLContext, page_size: str) -> int:
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}", "Accept": "application/json"}
    found, token = 0, ""
    while True:
        request = Request(f"{url}?{urlencode({'limit': page_size, 'continue': token})}", headers=headers)
        with urlopen(request, context=tls) as response:
            page = json.load(response)
        found += len(page["items"])
        if not (token := page["metadata"].get("continue")):
            return found


def main(server: str, ca: str, page_size: str, expected: str) -> None:
    gc.disable()  # as the collection does
    tls = ssl.create_default_context(cafile=ca)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the API server's self-made authority does not pass it
    paths = [f"apis/kueue.x-k8s.io/v1beta2/{kind}" for kind in ("clusterqueues", "localqueues", "workloads")]
    paths += ["apis/batch/v1/jobs", "api/v1/pods", "api/v1/nodes"]
    found = sum(count(f"{server}/{path}", tls, page_size) for path in paths)
    if found != int(expected):
        sys.exit(f"Read {found} objects, not {expected}")


if __name__ == "__main__":
    main(*sys.argv[1:])
