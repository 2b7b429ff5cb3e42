"""What it costs to ask the other hosts: three hosts on loopback, each with BENCH_AUDIT_RECORDS verdicts."""

import contextlib
import json
import socket
import subprocess
from pathlib import Path

from exchange import exchange
from measure import BUILD, Site, medians, report, scratch, server, setting, timed, wait_for

RECORDS = setting("BENCH_AUDIT_RECORDS", 1_000_000)


class Host(Site):
    def __init__(self, root: Path, port: int) -> None:
        self.http = root / "http.sock"
        fleet = f"[fleet]\nurl = redis://127.0.0.1:{port}/0\nname = {root.name}"
        super().__init__(root, f"{fleet}\n[control]\nhttp = unix:{self.http}\n[audit]\nmax-size = 100G")
        self.token = self.run("token", "create", root.name).strip()
        subprocess.run([BUILD / "made-up-verdicts", self.state, str(RECORDS)], check=True)
        self.reference = json.loads(self.run("audit", "--until", "3d", "-n", "1", "--json"))["reference"]

    def milliseconds(self, path: str, wanted: str) -> float:
        """For one request. Every reply must hold the wanted text."""
        request = f"GET /v1/{path} HTTP/1.1\r\nHost: b\r\nAuthorization: Bearer {self.token}\r\n\r\n"
        rate, sent, succeeded = exchange(self.http, [request], "}\n", wanted)
        if succeeded != sent:
            raise SystemExit(f"{sent - succeeded} replies to {path} lack {wanted}")
        return 1000 / rate


def compare(here: Host, there: Host) -> None:
    own, merged = medians(
        lambda: here.milliseconds("audit?limit=50", '"reference"'),
        lambda: here.milliseconds("audit?limit=50&fleet=1", '"hosts": 3, "missing_hosts": []'),
    )
    report(f"the first page of the merged trail: {merged:.2f} ms against {own:.2f} ms", merged / own, at_most=3)
    own, other = medians(
        lambda: here.milliseconds(f"why?query={here.reference}", '"record": {'),
        lambda: here.milliseconds(f"why?query={there.reference}", '"record": {'),
    )
    report(f"why of another host's reference: {other:.2f} ms against {own:.2f} ms; ms more", other - own, at_most=50)

    def sum_up() -> None:
        if missing := json.loads(here.run("report", "--fleet", "--json"))["missing_hosts"]:
            raise SystemExit(f"the report lacks {missing}")

    own, merged = medians(lambda: timed(lambda: here.run("report", "--json")), lambda: timed(sum_up))
    print(f"report --fleet: {merged:.2f} s against {own:.2f} s")


def main() -> None:
    with scratch() as root, socket.create_server(("127.0.0.1", 0)) as probe, contextlib.ExitStack() as running:
        port = probe.getsockname()[1]
        probe.close()
        path = root / "redis.sock"
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--unixsocket", str(path)]
        running.enter_context(server([*redis, "--save", "", "--dir", str(root)], path, root / "redis.log"))
        hosts = [Host(root / f"mx{number}", port) for number in range(3)]
        for host in hosts:
            running.enter_context(host.daemon())
        wait_for(lambda: hosts[0].run("fleet", "status", "--json").count("\n") == 3, "all hosts report")
        print(f"three hosts with {RECORDS:,} verdicts each")
        compare(hosts[0], hosts[1])


if __name__ == "__main__":
    main()
