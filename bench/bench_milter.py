"""The daemon beside its peers: Redis on the control socket, and a milter that does nothing, alone and under Postfix.

BENCH_ENTRIES sizes the list, BENCH_REQUESTS the pipelined run, BENCH_MILLISECONDS each milter run, BENCH_MESSAGES each
Postfix run, and BENCH_LOAD the load that runs beside the mail. Of the addresses asked about, 1% are listed.
"""

import contextlib
import functools
import os
import random
import socket
import statistics
import struct
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from bench_policy import messages_per_second
from instances import Postfix
from measure import BUILD, Site, medians, memory_bytes, report, scratch, server, setting
from scale import generator, wait_until_warm, write_addresses

ENTRIES = setting("BENCH_ENTRIES", 10_000_000)
REQUESTS = setting("BENCH_REQUESTS", 2_000_000)
MILLISECONDS = setting("BENCH_MILLISECONDS", 2000)
LOAD = setting("BENCH_LOAD", 50_000_000)
DEPTH = 1000


def figures(program: str, *args: object) -> list[float]:
    return [float(word) for word in subprocess.check_output([str(BUILD / program), *map(str, args)]).split()]


def write_questions(path: Path) -> Path:
    listed = subprocess.check_output(generator(0, REQUESTS // 100, ENTRIES)).split()
    addresses = listed + subprocess.check_output(generator(ENTRIES, REQUESTS - len(listed))).split()
    random.Random(1).shuffle(addresses)
    path.write_bytes(b"\n".join(addresses) + b"\n")
    return path


def fill_redis(path: Path, feed: Path) -> None:
    command = ["redis-cli", "-s", str(path), "--pipe"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as client, feed.open("rb") as file:
        assert client.stdin
        while chunk := file.readlines(30_000):
            client.stdin.write(b"SADD spam " + b"".join(chunk).replace(b"\n", b" ") + b"\r\n")


def compare_with_redis(site: Site, daemon: int, feed: Path, questions: Path) -> None:
    def rate(path: Path, kind: str) -> float:
        per_second, listed = figures("bench_pipeline", f"unix:{path}", kind, questions, DEPTH)
        if listed != REQUESTS // 100:
            raise SystemExit(f"{kind} found {listed:.0f} listed addresses, not {REQUESTS // 100}")
        return per_second

    path = site.root / "redis.sock"
    command = ["redis-server", "--port", "0", "--unixsocket", str(path), "--save", "", "--dir", str(site.root)]
    with server(command, path, site.root / "redis.log") as redis:
        fill_redis(path, feed)
        ours, theirs = medians(lambda: rate(site.control, "bloomgate"), lambda: rate(path, "redis"))
        our_memory, their_memory = memory_bytes(daemon), memory_bytes(redis.pid)
    print(f"{ENTRIES:,} entries, {DEPTH} requests at a time")
    print(f"  control socket: {ours:,.0f} checks a second, {our_memory / 1e6:.1f} MB resident")
    print(f"  Redis SISMEMBER: {theirs:,.0f} a second, {their_memory / 1e6:.1f} MB resident")
    report("pipelined checks, times Redis's rate", ours / theirs, at_least=1)
    report("Redis's memory, times ours", their_memory / our_memory, at_least=20)


@contextlib.contextmanager
def loading(site: Site) -> Iterator[None]:
    """Keeps a large load running, into another list, until the block ends."""
    done = threading.Event()

    def load_again_and_again() -> None:
        while not done.is_set():
            with subprocess.Popen(generator(1 << 38, LOAD), stdout=subprocess.PIPE) as source:
                subprocess.run(site.command("load", "large", "-"), stdin=source.stdout, capture_output=True, check=True)

    loader = threading.Thread(target=load_again_and_again)
    loader.start()
    try:
        yield
        if not loader.is_alive():
            raise SystemExit("the load failed")
    finally:
        done.set()
        loader.join()


def compare_transactions(site: Site, idle: Path, questions: Path) -> None:
    def run(path: Path, connections: int) -> list[float]:
        return figures("bench_milter_client", f"unix:{path}", questions, connections, MILLISECONDS)

    def both(connections: int) -> list[list[float]]:
        """For each side, the median rate and the median 99th percentile."""
        runs = [[run(path, connections) for path in (site.milter, idle)] for _ in range(setting("BENCH_RUNS", 3))]
        return [[statistics.median(pair[side][figure] for pair in runs) for figure in (0, 1)] for side in (0, 1)]

    for beside_a_load in (False, True):
        with loading(site) if beside_a_load else contextlib.nullcontext():
            for connections in (1, 100):
                (ours, our_p99), (theirs, their_p99) = both(connections)
                case = f"{connections} connection{'s' * (connections > 1)}{' beside a load' * beside_a_load}"
                print(f"{case}: {ours:,.0f} transactions a second, p99 {our_p99 * 1e3:.3f} ms;", end=" ")
                print(f"doing nothing {theirs:,.0f}, p99 {their_p99 * 1e3:.3f} ms")
                if beside_a_load:
                    report(f"p99 with {case}, times the do-nothing milter's", our_p99 / their_p99, at_most=2)
                else:
                    report(f"rate with {case}, times the do-nothing milter's", ours / theirs, at_least=0.9)


def compare_under_postfix(site: Site, idle: Path) -> None:
    if os.geteuid() != 0:
        print("skipped the comparison under Postfix, which needs root")
        return
    with contextlib.ExitStack() as stack:
        sides = []
        for path in (site.milter, idle):
            postfix = Postfix(site.root / f"postfix-{path.stem}", f"unix:{path}", discards=True)
            stack.callback(postfix.stop)
            sides.append(functools.partial(messages_per_second, postfix))
        ours, theirs = medians(*sides)
    print(f"through Postfix, 20 clients: {ours:,.0f} messages a second; doing nothing {theirs:,.0f}")
    report("rate through Postfix, times the do-nothing milter's", ours / theirs, at_least=0.95)


def idle_milter(path: Path, model: Path) -> contextlib.AbstractContextManager[object]:
    """It asks an MTA for the steps that the model does."""
    with socket.socket(socket.AF_UNIX) as mta:
        mta.connect(str(model))
        mta.sendall(struct.pack("!IcIII", 13, b"O", 6, 0x1FF, 0x1FFFFF))
        steps = struct.unpack("!IcIII", mta.recv(17, socket.MSG_WAITALL))[-1]
    return server([str(BUILD / "bench_milter_idle"), f"unix:{path}", str(steps)], path, path.with_suffix(".log"))


def main() -> None:
    with scratch() as root:
        site, idle = Site(root, "socket-mode = 0666"), root / "idle.sock"
        feed, questions = write_addresses(root / "feed", 0, ENTRIES), write_questions(root / "questions")
        site.run("load", "spam", feed)
        with site.daemon() as daemon, idle_milter(idle, site.milter):
            wait_until_warm(site)
            compare_with_redis(site, daemon.pid, feed, questions)
            compare_under_postfix(site, idle)
            compare_transactions(site, idle, questions)


if __name__ == "__main__":
    main()
