"""What keeping text and counting hits cost, and how fast show, changes and replay are.

BENCH_ENTRIES sizes the feed, BENCH_CHANGES the log of changes, BENCH_LINES the mail log, and BENCH_MILLISECONDS the
milter's run. The load that is too large to keep its text has ten times BENCH_ENTRIES.
"""

import functools
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import BUILD, Site, medians, report, scratch, setting, timed
from scale import write_addresses

ENTRIES = setting("BENCH_ENTRIES", 1_000_000)
CHANGES = setting("BENCH_CHANGES", 1_000_000)
LINES = setting("BENCH_LINES", 5_000_000)
MILLISECONDS = setting("BENCH_MILLISECONDS", 3000)
CLIENTS = 16
MESSAGE = """{start} postfix/smtpd[11]: connect from mail.client.example[192.0.2.1]
{start} postfix/smtpd[11]: {id}: client=mail.client.example[192.0.2.1]
{start} postfix/qmgr[9]: {id}: from=<{sender}>, size=9000, nrcpt=1 (queue active)
{start} postfix/lmtp[14]: {id}: to=<bob@example.org>, relay=store[/run/lmtp], delay=0.1, dsn=2.0.0, status=sent (ok)
{start} postfix/qmgr[9]: {id}: removed
"""


def fresh_load(site: Site, feed: Path, *flags: str) -> float:
    shutil.rmtree(site.state, ignore_errors=True)
    return timed(lambda: site.run("load", "spam", feed, *flags))


def measure_text(site: Site, count: int, at_most: float) -> None:
    feed = write_addresses(site.root / "feed", 0, count)
    bare, usual = medians(lambda: fresh_load(site, feed, "--text", "no"), lambda: fresh_load(site, feed))
    print(f"a load of {count:,} entries: {usual:.2f} s, and {bare:.2f} s with --text no")
    report("the first to the second", usual / bare, at_most=at_most)


def compare_sizes(small: Site, large: Site, *command: str) -> None:
    def ask(site: Site) -> float:
        return timed(lambda: [site.run(*command, "-n", 100) for _ in range(10)]) * 100

    few, many = medians(functools.partial(ask, small), functools.partial(ask, large))
    print(f"{command[0]} -n 100: {many:.1f} ms, and {few:.1f} ms with a hundredth as many")
    report("the first to the second", many / few, at_most=2)


def make_changes(site: Site, count: int) -> None:
    def client(number: int) -> None:
        with socket.socket(socket.AF_UNIX) as control, control.makefile("rb") as replies:
            control.connect(str(site.control))
            for change in range(number, count, CLIENTS):
                control.sendall(f"add local user{change}@spam.example\n".encode())
                if b'"error"' in (reply := replies.readline()):
                    raise SystemExit(reply)

    with site.daemon(), ThreadPoolExecutor(CLIENTS) as pool:
        seconds = timed(lambda: list(pool.map(client, range(CLIENTS))))
    print(f"{count:,} changes from {CLIENTS} clients, each durable: {count / seconds:,.0f} a second")


def mixed_senders(site: Site, count: int) -> Path:
    """One in a hundred is listed."""
    listed = (site.root / "feed").read_text().split()
    path = site.root / "senders"
    path.write_text(
        "".join(f"{n}@good.example\n" if n % 100 else f"{listed[n // 100 % len(listed)]}\n" for n in range(count))
    )
    return path


def measure_hits(site: Site, senders: Path) -> None:
    """The mail path only hashes the entry and queues it, so the cost is the counting thread's."""

    def nanoseconds(pid: int, name: str = "") -> int:
        if not name:
            fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
            return (int(fields[11]) + int(fields[12])) * 10**9 // os.sysconf("SC_CLK_TCK")
        tasks = [task for task in Path(f"/proc/{pid}/task").iterdir() if (task / "comm").read_text().strip() == name]
        return int((tasks[0] / "schedstat").read_text().split()[0])

    with site.daemon() as daemon:
        start = nanoseconds(daemon.pid)
        command = [BUILD / "bench_milter_client", f"unix:{site.milter}", senders, 8, MILLISECONDS]
        refused = float(subprocess.check_output(list(map(str, command))).split()[2])
        share = nanoseconds(daemon.pid, "hits") / (nanoseconds(daemon.pid) - start)
    report(f"the hit counter's share of the daemon's CPU with {refused:.0%} refused, in %", 100 * share, at_most=3)


def measure_replay(site: Site, senders: Path) -> None:
    def replay(addresses: list[str]) -> tuple[float, int]:
        log, usage = site.root / "mail.log", site.root / "usage"
        with log.open("w") as file:
            for number, sender in enumerate(addresses):
                file.write(MESSAGE.format(start="May  3 10:00:01 mx", id=f"{number:010X}", sender=sender))
        command = ["time", "-f", "%M", "-o", str(usage), *site.command("replay", log)]
        (seconds,) = medians(lambda: timed(lambda: subprocess.run(command, capture_output=True, check=True)))
        return seconds, int(usage.read_text())

    addresses = senders.read_text().split()
    (_, less), (seconds, more) = replay(addresses[: len(addresses) // 4]), replay(addresses)
    report(f"replay of {LINES:,} lines, in millions a second", LINES / seconds / 1e6, at_least=1)
    print(f"its memory: {more / 1024:.1f} MiB, and {less / 1024:.1f} MiB for a quarter of the log")


def main() -> None:
    with scratch() as root:
        small, large = Site(root / "small"), Site(root / "large")
        measure_text(large, 10 * ENTRIES, 1.1)
        measure_text(large, ENTRIES, 2)
        small.run("load", "spam", write_addresses(small.root / "feed", 0, ENTRIES // 100))
        compare_sizes(small, large, "show", "spam")
        senders = mixed_senders(large, LINES // MESSAGE.count("\n"))
        measure_replay(large, senders)
        measure_hits(large, senders)
        measure_hits(large, large.root / "feed")
        make_changes(small, CHANGES // 100)
        make_changes(large, CHANGES)
        compare_sizes(small, large, "changes")


if __name__ == "__main__":
    main()
