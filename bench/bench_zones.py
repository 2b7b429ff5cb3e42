"""A zone of SHA-1 digests under dnsperf, beside rbldnsd. Each server has one core, and dnsperf another.

BENCH_ZONE_ENTRIES sets the size, and BENCH_SECONDS the length of each run.
"""

import contextlib
import hashlib
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measure import BUILD, Site, medians, memory_bytes, report, scratch, setting, wait_for
from scale import generator, wait_until_warm

ZONE = "bl.example.org"
PEERS = BUILD / "dns"
CORES = sorted(os.sched_getaffinity(0))
QUERIES = 1_000_000


class Run(NamedTuple):
    codes: dict[str, int]
    lost: int
    per_second: float
    latency: float


class Server(NamedTuple):
    pid: int
    port: int
    first_answer: float


def prepare_peers() -> None:
    subprocess.run(["scripts/unpack-packages", PEERS, "dnsperf", "rbldnsd"], check=True)
    subprocess.run(["scripts/need-packages", "libldns3", "libnghttp2-14"], check=True)


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def zone_settings(port: int) -> str:
    return f"[dns]\nlisten = inet:127.0.0.1:{port}\n[zone {ZONE}]\nlist = spam"


def digests(kind: str, first: int, count: int, among: int = 0) -> list[str]:
    addresses = subprocess.check_output(generator(first, count, among)).lower().split()
    return [hashlib.new(kind, address).hexdigest() for address in addresses]


def write_queries(path: Path, names: list[str]) -> Path:
    path.write_text("".join(f"{name}.{ZONE} A\n" for name in names))
    return path


def is_listed(port: int, name: str) -> bool:
    """False too if nothing answers at once."""
    question = b"".join(bytes([len(label)]) + label.encode() for label in f"{name}.{ZONE}.".split("."))
    with socket.socket(type=socket.SOCK_DGRAM) as client, contextlib.suppress(OSError):
        client.settimeout(0.1)
        client.connect(("127.0.0.1", port))
        client.send(b"\0\1\0\0\0\1\0\0\0\0\0\0" + question + b"\0\1\0\1")
        return client.recv(512).endswith(b"\x7f\0\0\2")
    return False


def start_dnsperf(port: int, queries: Path, *options: object) -> "subprocess.Popen[str]":
    command = ["taskset", "-c", CORES[-1], PEERS / "usr/bin/dnsperf", "-s", "127.0.0.1", "-p", port, "-d", queries]
    return subprocess.Popen([str(word) for word in (*command, *options)], stdout=subprocess.PIPE, text=True)


def read_run(dnsperf: "subprocess.Popen[str]") -> Run:
    output = dnsperf.communicate()[0]
    codes, lost, per_second, latency = (
        re.findall(rf"{label}: +(.*)", output)[0]
        for label in ("Response codes", "Queries lost", "Queries per second", r"Average Latency \(s\)")
    )
    counts = {code: int(count) for code, count in re.findall(r"([A-Z]+) (\d+)", codes)}
    return Run(counts, int(lost.split()[0]), float(per_second), float(latency.split()[0]))


@contextlib.contextmanager
def checked_queries(root: Path, port: int, listed: list[str], others: list[str], rate: int) -> Iterator[None]:
    """Asks for both kinds of digest while the block runs. A lost query or a wrong answer ends the benchmark."""
    kinds = {"NOERROR": (listed, rate // 10), "NXDOMAIN": (others, rate - rate // 10)}
    clients = {
        code: start_dnsperf(port, write_queries(root / code, names), "-l", 86400, "-Q", share)
        for code, (names, share) in kinds.items()
    }
    try:
        time.sleep(1)
        yield
        time.sleep(6)  # longer than dnsperf waits before it calls a query lost
    finally:
        for client in clients.values():
            client.send_signal(signal.SIGINT)
        runs = {code: read_run(client) for code, client in clients.items()}
    answered = sum(sum(run.codes.values()) for run in runs.values())
    wrong = answered - sum(run.codes.get(code, 0) for code, run in runs.items())
    lost = sum(run.lost for run in runs.values())
    print(f"the zone gave {answered:,} answers meanwhile, {wrong:,} of them wrong, and lost {lost:,} queries")
    if wrong or lost or not all(run.codes for run in runs.values()):
        raise SystemExit(f"wrong or lost answers: {runs}")


@contextlib.contextmanager
def serving(command: list[object], port: int, listed: str, log: Path) -> Iterator[Server]:
    began = time.perf_counter()
    words = [str(word) for word in ("taskset", "-c", CORES[0], *command)]
    with log.open("ab") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            wait_for(lambda: is_listed(port, listed) or process.poll() is not None, f"{command[0]} answers", 600)
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} ended: {log.read_text()[-1000:]}")
            yield Server(process.pid, port, time.perf_counter() - began)
        finally:
            process.terminate()


def processor_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def answers_a_processor_second(name: str, server: Server, queries: Path, *options: object) -> float:
    before = processor_seconds(server.pid)
    run = read_run(start_dnsperf(server.port, queries, "-l", setting("BENCH_SECONDS", 5), *options))
    answers = sum(run.codes.values())
    figure = answers / (processor_seconds(server.pid) - before)
    if run.lost or not 0.099 < run.codes["NOERROR"] / answers < 0.101:
        raise SystemExit(f"{name} lost queries or gave wrong answers: {run}")
    print(f"  {name}: {figure:,.0f} a processor second; {run.per_second:,.0f} a second, in {run.latency * 1e3:.2f} ms")
    return figure


def compare(ours: Server, theirs: Server, queries: Path, *options: object) -> float:
    our_rate, their_rate = medians(
        lambda: answers_a_processor_second("bloomgate", ours, queries, *options),
        lambda: answers_a_processor_second("rbldnsd", theirs, queries, *options),
    )
    return our_rate / their_rate


def main() -> None:
    count, port, their_port = setting("BENCH_ZONE_ENTRIES", 10_000_000), unused_port(), unused_port()
    prepare_peers()
    with scratch() as root:
        site = Site(root, zone_settings(port))
        feed = root / "feed"
        with feed.open("w") as output:
            for first in range(0, count, QUERIES):
                output.write("\n".join(digests("sha1", first, min(QUERIES, count - first))) + "\n")
        site.run("load", "spam", feed)
        (root / "soa").write_text(f"$SOA 300 {ZONE} hostmaster.{ZONE} 0 3600 600 604800 300\n")
        listed, others = digests("sha1", 0, QUERIES // 10, count), digests("sha1", count, QUERIES * 9 // 10)
        mixed = [name for place, hit in enumerate(listed) for name in (hit, *others[9 * place : 9 * place + 9])]
        queries = write_queries(root / "queries", mixed)

        peer = [PEERS / "usr/sbin/rbldnsd", "-n", "-a", "-c", 0, "-w", root, "-b", f"127.0.0.1/{their_port}"]
        peer += [*(["-u", "nobody"] if os.geteuid() == 0 else []), f"{ZONE}:dnset:soa,feed"]
        with (
            serving(peer, their_port, listed[0], root / "peer.log") as theirs,
            serving([BUILD / "bloomgate-milter", *site.options], port, listed[0], root / "log") as ours,
        ):
            wait_until_warm(site)
            # Replies to one port can be sent together. A resolver asks from a new port each time.
            for ports in (1, 256):
                print(f"as fast as dnsperf asks, with 100 queries under way, from {ports} of its ports:")
                ratio = compare(ours, theirs, queries, "-c", ports)
                report("answers for a second of processor time, times rbldnsd's", ratio, at_least=1.2)
            print("at 10,000 queries a second:")
            print(f"times rbldnsd's: {compare(ours, theirs, queries, '-Q', 10_000):.3g}")
            our_memory, their_memory = (memory_bytes(server.pid) for server in (ours, theirs))
            print(f"resident: {our_memory / 1e6:.1f} MB against {their_memory / 1e6:.0f} MB")
            report("memory, as a share of rbldnsd's", our_memory / their_memory, at_most=0.1)
            print(f"first answer: {ours.first_answer:.3f} s against {theirs.first_answer:.1f} s")
            report("times sooner", theirs.first_answer / ours.first_answer, at_least=100)

            (added,) = digests("sha1", count + QUERIES, 1)
            with feed.open("a") as output:
                output.write(added + "\n")
            print("replacing the feed:")
            with checked_queries(root, port, listed, others, 50_000):
                site.run("load", "spam", feed)
                if not is_listed(port, added):
                    raise SystemExit("the new feed is not served")


if __name__ == "__main__":
    main()
