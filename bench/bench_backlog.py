"""Whether large backlogs cost no more than they should: draining an outbox, a drop, a change during a catch-up,
and changes from many clients at once. BENCH_LISTINGS sets the sizes.
"""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench_fleet import Control, running
from exchange import exchange
from measure import BUILD, Site, medians, report, scratch, server, setting, timed, wait_for


def fill(site: Site, count: int) -> None:
    for start in range(0, count, 10_000):
        site.run("add", "local", *(f"user{number}@spam.example" for number in range(start, min(start + 10_000, count))))


@contextlib.contextmanager
def redis(root: Path) -> Iterator[None]:
    path = root / "redis.sock"
    command = ["redis-server", "--port", "0", "--unixsocket", str(path), "--save", "", "--dir", str(root)]
    with server(command, path, root / "redis.log"):
        yield


def member(root: Path, name: str) -> Site:
    return Site(root / name, f"[fleet]\nurl = unix:{root}/redis.sock")


def in_step(control: Control) -> bool:
    status = control.ask("status")["fleet"]
    return bool(status["connected"] and not status["outbox"] and not status["lag_seconds"])


def drain(count: int) -> float:
    """Microseconds for each change that was made while the daemon was down."""
    with scratch() as root, redis(root):
        site = member(root, "mx")
        with running(site) as control:
            wait_for(lambda: in_step(control), "the host joins")
        fill(site, count)
        with running(site) as control:
            began = time.perf_counter()
            wait_for(lambda: control.ask("status")["fleet"]["published"] == count, "the outbox drains", 600)
            seconds = time.perf_counter() - began
    return seconds / count * 1e6


def drop(count: int) -> float:
    """Milliseconds for the whole command, with the daemon running."""
    with scratch() as root:
        site = Site(root / "mx")
        with running(site):
            fill(site, count)
            site.run("store", "compact")
            return timed(lambda: site.run("drop", "local", "--force")) * 1000


def during_catch_up(count: int) -> None:
    """Two hosts refill a server that has lost everything, and a third, new one takes it all."""
    with scratch() as root, redis(root), contextlib.ExitStack() as stack:
        sites = [member(root, f"mx{number}") for number in range(3)]
        controls = [stack.enter_context(running(site)) for site in sites[:2]]
        fill(sites[0], count)
        wait_for(lambda: controls[1].ask("status")["fleet"]["applied"] >= count, "the second host has all", 1200)
        wait_for(lambda: all(map(in_step, controls)), "both are in step", 1200)
        subprocess.run(["redis-cli", "-s", root / "redis.sock", "FLUSHALL", "ASYNC"], check=True, capture_output=True)
        began = time.perf_counter()
        delays: list[float] = []
        controls.append(stack.enter_context(running(sites[2])))
        while controls[2].ask("status")["fleet"]["applied"] < count or not all(map(in_step, controls)):
            address, asked = f"new{len(delays)}@spam.example", time.perf_counter()
            controls[len(delays) % 3].ask(f"add local {address}")
            for control in controls:
                control.await_listing(address)
            delays.append(time.perf_counter() - asked)
            time.sleep(0.1)
        print(f"the catch-up of {count:,} listings took {time.perf_counter() - began:.1f} s")
    delays.sort()
    print(f"{len(delays)} changes meanwhile, until in force on all hosts: median {delays[len(delays) // 2]:.3f} s")
    report("the slowest of them, in seconds", delays[-1], at_most=1)


def changes_a_second(clients: int, environment: dict[str, str]) -> float:
    """Each client waits until its change is durable before it sends the next."""
    with scratch() as root, ThreadPoolExecutor(clients) as pool:
        site = Site(root / "mx")
        turns = range(50_000 // min(clients, 4))
        scripts = [[f"add local user{turn}@spam{number}.example\n" for turn in turns] for number in range(clients)]

        def client(requests: list[str]) -> float:
            rate, sent, changed = exchange(site.control, requests, "\n", '"changed": true')
            if changed != sent:
                raise SystemExit(f"{sent - changed} requests changed nothing")
            return rate

        with site.daemon(environment):
            return sum(pool.map(client, scripts))


def group_commit(disk: str, environment: dict[str, str]) -> None:
    one, many = medians(*(partial(changes_a_second, clients, environment) for clients in (1, 16)))
    print(f"changes a second on {disk}: {one:,.0f} from one client, {many:,.0f} from 16")
    report("the second to the first", many / one, at_least=5)


def main() -> None:
    most = setting("BENCH_LISTINGS", 1_000_000)
    few, many = medians(lambda: drain(most // 50), lambda: drain(most // 5))
    print(f"draining {most // 50:,} changes: {few:.1f} us each; {most // 5:,}: {many:.1f} us each")
    report("the long outbox against the short", many / few, at_most=1.5)
    few, many = medians(lambda: drop(most // 100), lambda: drop(most))
    print(f"dropping {most // 100:,} listings: {few:.1f} ms; {most:,}: {many:.1f} ms")
    report("the large drop against the small", many / few, at_most=3)
    during_catch_up(most)
    group_commit("this disk", {})
    group_commit("a disk that takes 8 ms", {"LD_PRELOAD": str(BUILD / "slow_disk.so")})


if __name__ == "__main__":
    main()
