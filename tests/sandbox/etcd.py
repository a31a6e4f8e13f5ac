"""The sandbox's etcd, reached directly where the API server would be slow: to reset, to load CRDs, to watch."""

import base64
import http.client
import json

import urllib3

EVERY_KEY = {"key": "AA==", "range_end": "AA=="}
OPERATIONS_PER_TRANSACTION = 128
KEYS_PER_PAGE = 10_000  # an answer may have 4 MiB


def encode(text):
    return base64.b64encode(text.encode()).decode()


def decode(data):
    return base64.b64decode(data).decode()


class Etcd:
    def __init__(self, port):
        self.port = port
        self._pool = urllib3.HTTPConnectionPool("127.0.0.1", port, maxsize=4, timeout=60, retries=False)

    def _call(self, method, body):
        response = self._pool.request("POST", f"/v3/kv/{method}", body=json.dumps(body))
        if response.status != 200:
            raise RuntimeError(f"etcd answered {method} with {response.status}: {response.data[:300]}")
        return json.loads(response.data)

    def revision(self):
        return int(self._call("range", {"key": encode("none")})["header"]["revision"])

    def revisions(self):
        """The revision at which each key last changed."""
        revisions, request = {}, {**EVERY_KEY, "keys_only": True, "limit": KEYS_PER_PAGE}
        while True:
            page = self._call("range", request)
            revisions |= {decode(entry["key"]): int(entry["mod_revision"]) for entry in page.get("kvs", [])}
            if not page.get("more"):
                return revisions
            request["key"] = encode(decode(page["kvs"][-1]["key"]) + "\0")

    def dump(self):
        """The current revision, and every entry as a watch would give it."""
        reply = self._call("range", EVERY_KEY)
        return int(reply["header"]["revision"]), reply.get("kvs", [])

    def get(self, key):
        entries = self._call("range", {"key": encode(key)}).get("kvs")
        return decode(entries[0]["value"]) if entries else None

    def put(self, key, value):
        return int(self._call("put", {"key": encode(key), "value": encode(value)})["header"]["revision"])

    def put_all(self, entries):
        self._in_batches([{"request_put": {"key": encode(key), "value": encode(value)}} for key, value in entries])

    def delete(self, keys):
        self._in_batches([{"request_delete_range": {"key": encode(key)}} for key in keys])

    def _in_batches(self, operations):
        for start in range(0, len(operations), OPERATIONS_PER_TRANSACTION):
            self._call("txn", {"success": operations[start : start + OPERATIONS_PER_TRANSACTION]})

    def watch(self, after):
        """Lists of the events since that revision, until etcd ends."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            request = {"create_request": {**EVERY_KEY, "start_revision": after + 1}}
            connection.request("POST", "/v3/watch", json.dumps(request))
            for line in connection.getresponse():
                if line.endswith(b"\n"):
                    yield json.loads(line).get("result", {}).get("events", [])
        except (OSError, http.client.HTTPException):
            return
        finally:
            connection.close()
