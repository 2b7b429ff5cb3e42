"""The HTTP API and the policy server under TSan, stopped while they are busy."""

import contextlib
import http.client
import itertools
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from mail_client import send
from rig import BUILD, as_bytes, skip_unless, wait_for
from socket_clients import converse
from web_client import Api

POLICY = "request=smtpd_access_policy\nprotocol_state=RCPT\nsender=a@1.example\nrecipient=b@example.org\n\n"


def test_stopping_under_load_loses_no_change(host):
    program = BUILD / "tsan/bloomgate-milter"
    skip_unless(program.exists(), "needs make VARIANT=tsan build/tsan/bloomgate-milter")
    command = ["setarch", "-R", program] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else [program]
    api = Api(host, f"[control]\npolicy = unix:{host.root}/policy", command=command)
    token, durable = api.token("desk", "--write"), []

    def call(method, path, secret=token, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", api.port, timeout=20)) as connection:
            connection.request(method, path, body, {"Authorization": f"Bearer {secret}"})
            return connection.getresponse().status

    def change(number):
        assert call("POST", "/v1/lists/local/entries", body=f'{{"entry": "{number}.example"}}') == 200
        durable.append(f"a@{number}.example")

    def get(path, secret=token, status=200):
        assert call("GET", path, secret) == status

    def ask_policy(_):
        replies = converse(host, host.root / "policy", POLICY * 5)
        assert stopping.is_set() or as_bytes(replies).count(b"action=") == 5

    def until_it_stops(place, work):
        for number in itertools.count():
            try:
                work(number)
            except (OSError, http.client.HTTPException):
                if stopping.is_set():
                    return
                raise
            done[place] += 1

    works = [
        change,
        lambda _: get("/v1/status", "wrong", 401),
        ask_policy,
        *(lambda _, path=path: get(path) for path in ("/metrics", "/metrics", "/v1/report", "/v1/audit")),
    ]
    stopping, done = threading.Event(), [0] * len(works)
    with ThreadPoolExecutor(len(works)) as pool:
        running = [pool.submit(until_it_stops, *work) for work in enumerate(works)]
        try:
            wait_for(lambda: len(durable) > 20 and all(done) or any(each.done() for each in running), "all are at work")
            assert send(host, durable[0]).startswith("550")
        finally:
            stopping.set()
            host.stop()
        for each in running:
            each.result()
    assert "ThreadSanitizer" not in host.log.read_text()
    assert set(host.actions(*durable)) == {"reject"}
