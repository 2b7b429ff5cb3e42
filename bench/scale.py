"""What bench_load.py and bench_billions.py share: generated addresses, and the check that no answer is wrong."""

import hashlib
import json
import socket
import subprocess
import threading
from pathlib import Path
from typing import Any

from measure import BUILD, Site, report, wait_for

REQUESTS_AT_ONCE = 50_000


def generator(first: int, count: int, among: int = 0) -> list[str]:
    return [str(BUILD / "bench_addresses"), str(first), str(count), str(among)]


def write_addresses(path: Path, first: int, count: int, among: int = 0) -> Path:
    with path.open("wb") as output:
        subprocess.run(generator(first, count, among), stdout=output, check=True)
    return path


def ask(site: Site, request: str) -> Any:
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
        client.connect(str(site.control))
        client.sendall(request.encode() + b"\n")
        return json.loads(replies.readline())


def wait_until_warm(site: Site) -> None:
    wait_for(lambda: ask(site, "status")["warm"], "the filters are in memory", 900)


def count_action(site: Site, addresses: list[bytes], action: str) -> int:
    """For how many of the addresses the daemon gives that action."""
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:

        def send() -> None:
            for start in range(0, len(addresses), REQUESTS_AT_ONCE):
                client.sendall(b"check " + b"\ncheck ".join(addresses[start : start + REQUESTS_AT_ONCE]) + b"\n")
            client.shutdown(socket.SHUT_WR)

        client.connect(str(site.control))
        sender = threading.Thread(target=send)
        sender.start()
        wanted = f'"{action}"'.encode()
        count = sum(wanted in reply for reply in replies)
        sender.join()
    return count


def check_answers(site: Site, loaded: int, probes: int) -> None:
    """The daemon, warm, holds the first `loaded` addresses. A wrong answer ends the benchmark."""
    probes = min(probes, loaded)
    listed = subprocess.check_output(generator(0, probes, loaded if probes < loaded else 0)).split()
    # In the tables' order, so that a list larger than the memory is read through once and not at random.
    listed.sort(key=lambda address: hashlib.md5(address.lower()).digest()[:4])
    missed = probes - count_action(site, listed, "reject")
    listed.clear()

    before = ask(site, "status")
    refused = probes - count_action(site, subprocess.check_output(generator(loaded, probes)).split(), "accept")
    hits = ask(site, "status")["filter_hits"] - before["filter_hits"]

    print(f"of {probes:,} listed addresses {missed:,} missed; of {probes:,} others {refused:,} not accepted")
    report("percent of the others that reached the store", 100 * hits / probes, at_most=1.1)
    if missed or refused:
        raise SystemExit("wrong answers")
