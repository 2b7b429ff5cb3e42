"""How long a change takes to reach the other hosts, and how long a host takes to catch up."""

import contextlib
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from typing import Any

from measure import Site, report, scratch, server, setting, timed, wait_for


class Control:
    def __init__(self, client: socket.socket) -> None:
        self.client = client
        self.replies = client.makefile("rb")

    def ask(self, request: str) -> Any:
        self.client.sendall(f"{request}\n".encode())
        return json.loads(self.replies.readline())

    def await_listing(self, address: str) -> None:
        deadline = time.monotonic() + 60
        while self.ask(f"check {address}")["action"] != "reject":
            if time.monotonic() > deadline:
                raise TimeoutError(f"{address} did not arrive")
            time.sleep(0.0002)


@contextlib.contextmanager
def running(site: Site) -> Iterator[Control]:
    with site.daemon(), socket.socket(socket.AF_UNIX) as client:
        client.connect(str(site.control))
        yield Control(client)


def spread(controls: list[Control], addresses: list[str]) -> None:
    def change(number: int) -> float:
        address = addresses[number]
        began = time.perf_counter()
        controls[number % len(controls)].ask(f"add local {address}")
        for control in controls:
            control.await_listing(address)
        return (time.perf_counter() - began) * 1000

    count = len(addresses)
    times = sorted(map(change, range(count)))
    print(f"{count:,} changes, from the request until in force on all three hosts: median {times[count // 2]:.1f} ms")
    report("p99 of that, in ms", times[count * 99 // 100], at_most=100)


def catch_up(site: Site, addresses: list[str], what: str) -> None:
    """The addresses are all that the host lacks."""
    began = time.perf_counter()
    with running(site) as control:
        wait_for(lambda: control.ask("status")["fleet"]["applied"] >= len(addresses), "it catches up", 600)
        seconds = time.perf_counter() - began
        way = "in full" if control.ask("status")["fleet"]["catch_ups"] else "from the stream"
    checked = subprocess.run(site.command("check"), input="\n".join(addresses), text=True, capture_output=True)
    missing = len(addresses) - checked.stdout.count("\treject\t")
    if missing:
        raise SystemExit(f"{what} lacks {missing} listings")
    print(f"{what} caught up {len(addresses):,} changes {way} in {seconds:.2f} s")


def main() -> None:
    addresses = [f"user{number}@spam.example" for number in range(setting("BENCH_CHANGES", 100_000))]
    early = [f"spread{number}@spam.example" for number in range(setting("BENCH_SPREAD", 2000))]
    with scratch() as root, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        path = root / "redis.sock"
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--unixsocket", str(path)]
        sites = [Site(root / f"mx{number}", f"[fleet]\nurl = redis://127.0.0.1:{port}/0") for number in range(4)]
        with server([*redis, "--save", "", "--dir", str(root)], path, root / "redis.log"), running(sites[0]) as first:
            with running(sites[1]) as second, running(sites[2]) as third:
                spread([first, second, third], early)

            def add_all() -> None:
                for start in range(0, len(addresses), 10_000):
                    sites[0].run("add", "local", *addresses[start : start + 10_000])
                wait_for(lambda: first.ask("status")["fleet"]["outbox"] == 0, "the outbox empties", 600)

            print(f"{len(addresses):,} changes made and published in {timed(add_all):.2f} s")
            catch_up(sites[1], addresses, "a host that was stopped")
            catch_up(sites[3], early + addresses, "a new host")


if __name__ == "__main__":
    main()
