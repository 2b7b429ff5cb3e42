"""What a million mailboxes with listings of their own cost, beside a thousand: a verdict, memory and the start.

BENCH_MAILBOXES sizes the larger site, and BENCH_VERDICTS each round of questions. Each mailbox has ten listings.
"""

import contextlib
import functools
import os
import random
import socket
import subprocess
import threading
from pathlib import Path

from measure import Site, medians, memory_bytes, report, scratch, setting, timed

FEW, LISTINGS = 1000, 10
MAILBOXES = max(setting("BENCH_MAILBOXES", 1_000_000), FEW + 1)
VERDICTS = setting("BENCH_VERDICTS", 200_000)


def mailbox(number: int) -> str:
    return f"user{number}@customer{number // 20}.example"


def blocked(number: int, place: int) -> str:
    """Half are addresses, and half are domains."""
    return f"{'sales@' * (place % 2)}shop{(number * 7919 + place) % 1_000_003}.example"


def write_table(table: Path, count: int) -> Path:
    with table.open("w") as file:
        file.write("mailbox,entry\n")
        for number in range(count):
            file.writelines(f"{mailbox(number)},{blocked(number, place)}\n" for place in range(LISTINGS))
    return table


def questions(count: int, chance: random.Random) -> bytes:
    """For mailboxes at random. One sender in ten is listed."""
    lines = []
    for turn in range(VERDICTS):
        number = chance.randrange(count)
        sender = f"friend{turn}@mail{turn % 997}.example" if turn % 10 else blocked(number, 1)
        lines.append(f"check --for {mailbox(number)} {sender}\n")
    return "".join(lines).encode()


def ask(site: Site, requests: bytes) -> list[bytes]:
    with socket.socket(socket.AF_UNIX) as control, control.makefile("rb") as replies:
        control.connect(str(site.control))
        writer = threading.Thread(target=control.sendall, args=(requests,))
        writer.start()
        answers = [replies.readline() for _ in range(requests.count(b"\n"))]
        writer.join()
    return answers


def microseconds_a_verdict(site: Site, count: int, chance: random.Random) -> float:
    requests, answers = questions(count, chance), []
    seconds = timed(lambda: answers.extend(ask(site, requests)))
    if [b'"reject"' in answer for answer in answers] != [turn % 10 == 0 for turn in range(VERDICTS)]:
        raise SystemExit(f"wrong verdicts with {count:,} mailboxes")
    return seconds / VERDICTS * 1e6


def milliseconds_to_start(site: Site) -> float:
    """Until the first verdict."""
    with contextlib.ExitStack() as stack:
        request = f"check --for {mailbox(0)} {blocked(0, 1)}\n".encode()
        seconds = timed(lambda: (stack.enter_context(site.daemon()), ask(site, request)))
    return 1000 * seconds


def main() -> None:
    with scratch() as root:
        sites = {FEW: Site(root / "few"), MAILBOXES: Site(root / "many")}
        small, large = sites.values()
        for count, site in sites.items():
            site.run("add", "local", write_table(site.root / "listings.csv", count), "--for-column", "mailbox")
        few, many = medians(*(functools.partial(milliseconds_to_start, site) for site in sites.values()))
        print(f"from the start to the first verdict: {many:.0f} ms, and {few:.0f} ms with {FEW:,} mailboxes")
        with small.daemon() as lesser, large.daemon() as greater:
            chance = random.Random(1)
            rounds = [functools.partial(microseconds_a_verdict, site, count, chance) for count, site in sites.items()]
            os.sync()
            few, many = (first() for first in rounds)
            print(f"a verdict just after the start: {many:.2f} us, and {few:.2f} us with {FEW:,} mailboxes")
            for table in large.state.rglob("*.table"):
                subprocess.run(["cat", table], stdout=subprocess.DEVNULL, check=False)  # a compaction may remove it
            few, many = medians(*rounds)
            print(f"with the tables in the page cache: {many:.2f} us, and {few:.2f} us with {FEW:,} mailboxes")
            report("the first to the second", many / few, at_most=1.5)
            report("the daemon's peak memory in MB", memory_bytes(greater.pid, "VmHWM") / 1e6, at_most=200)
            print(f"with {FEW:,} mailboxes: {memory_bytes(lesser.pid, 'VmHWM') / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
