"""What a trigger costs the milter, its memory under a flood, and how soon it acts beside fail2ban.

BENCH_MILLISECONDS sizes each milter run, BENCH_CLIENTS the flood, and BENCH_TRAPS the number of clients that are timed.
"""

import contextlib
import ipaddress
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import BUILD, Site, memory_bytes, report, scratch, server, setting, wait_for

MILLISECONDS = setting("BENCH_MILLISECONDS", 100)
ROUNDS = setting("BENCH_RUNS", 41)
CLIENTS = setting("BENCH_CLIENTS", 1_000_000)
TRAPS = setting("BENCH_TRAPS", 15)
FAIL2BAN = Path("build/fail2ban").resolve()
TRAP = "trap@example.org"
LISTS = "[list traps]\ncheck = recipient\naction = discard\n[list barred]\ncheck = login\n[list spam]\n"


def trigger(on: str, key: str, count: str) -> str:
    add = "barred" if key == "login" else "local-clients"
    return f"[trigger timed]\non = {on}\nkey = {key}\ncount = {count}\nadd = {add}\nexpires = 1d\n"


def counts(site: Site) -> dict[str, int]:
    row: dict[str, int] = json.loads(site.run("triggers", "--json"))
    return row


def compare_rates(root: Path, case: str, lists: str, section: str, listed_share: float, *login: str) -> None:
    """The two daemons take many short turns, and each pair of turns gives a ratio."""
    root.mkdir()
    senders = root / "senders"
    domains = ["spam"] * round(100 * listed_share) + ["good"] * round(100 - 100 * listed_share)
    senders.write_text("".join(f"user{number}@{domain}.example\n" for number, domain in enumerate(domains)))
    sites = [Site(root / "with", lists + section), Site(root / "without", lists)]

    def rate(site: Site) -> float:
        arguments = [f"unix:{site.milter}", str(senders), "1", str(MILLISECONDS), *login]
        return float(subprocess.check_output([BUILD / "bench_milter_client", *arguments]).split()[0])

    with contextlib.ExitStack() as stack:
        for site in sites:
            site.run("add", "spam", "spam.example")
            stack.enter_context(site.daemon())
        rounds = [[rate(site) for site in sites[::step]][::step] for step in ((1, -1) * ROUNDS)[:ROUNDS]]
        if not counts(sites[0])["events"]:
            raise SystemExit("the trigger counted nothing")
    ours, without = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    low, middle, high = statistics.quantiles([first / second for first, second in rounds])
    print(f"{case}: {ours:,.0f} messages a second, and {without:,.0f} without; quartiles {low:.3f} and {high:.3f}")
    report("  times the rate without the trigger", middle, at_least=0.97)


def trap_site(root: Path, section: str) -> Site:
    site = Site(root, f"[control]\npolicy = unix:{root}/policy\n{LISTS}{section}")
    site.run("add", "traps", TRAP)
    return site


def request(client: object, recipient: str) -> bytes:
    facts = f"client_address={client}\nsender=x@one.example\nrecipient={recipient}"
    return f"request=smtpd_access_policy\nprotocol_state=RCPT\n{facts}\n\n".encode()


@contextlib.contextmanager
def policy(site: Site) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as mta:
        mta.connect(str(site.root / "policy"))
        yield mta


def peak_under_flood(site: Site, has_trigger: bool) -> int:
    """Each client has a /64 of its own, and comes once. The first then comes again, and must still be remembered."""
    first = int(ipaddress.ip_address("2001:db8::1"))
    numbers = (*range(CLIENTS - 1), 0)
    flood = b"".join(request(ipaddress.ip_address(first + (number << 64)), TRAP) for number in numbers)
    with site.daemon() as daemon, policy(site) as mta, mta.makefile("rb") as replies:
        threading.Thread(target=mta.sendall, args=(flood,)).start()
        for _ in range(2 * CLIENTS):
            replies.readline()
        if has_trigger and [counts(site)[key] for key in ("events", "spared", "listed")] != [CLIENTS, 0, 1]:
            raise SystemExit(f"the flood was miscounted: {counts(site)}")
        return memory_bytes(daemon.pid, "VmHWM")


def measure_flood(root: Path) -> None:
    ours = peak_under_flood(trap_site(root / "flooded", trigger("list:traps", "client", "2/1h")), True)
    without = peak_under_flood(trap_site(root / "unmoved", ""), False)
    print(f"{CLIENTS:,} clients: a peak of {ours / 1e6:.1f} MB, and {without / 1e6:.1f} MB with no trigger")
    report("  MB for the trigger", (ours - without) / 1e6, at_most=64)


def time_trap(site: Site, is_caught: Callable[[str, Callable[[str, str], bytes]], bool]) -> list[float]:
    """From just before each client's second message. The pauses keep the clients out of step with any polling."""
    times = []
    with policy(site) as mta:

        def ask(client: str, recipient: str) -> bytes:
            mta.sendall(request(client, recipient))
            return mta.recv(4096)

        for client in (f"192.0.2.{number + 1}" for number in range(TRAPS)):
            ask(client, TRAP)
            time.sleep(random.uniform(0.1, 0.6))
            began = time.perf_counter()
            ask(client, TRAP)
            while not is_caught(client, ask):
                if time.perf_counter() > began + 30:
                    raise SystemExit(f"{client} was not caught")
                time.sleep(0.0005)
            times.append(time.perf_counter() - began)
    return times


def fail2ban(root: Path, log: Path) -> contextlib.AbstractContextManager[object]:
    """It is told of each line by inotify, has no database, asks no DNS, and its action only makes a file."""
    files = {
        "fail2ban.conf": f"[Definition]\nloglevel = INFO\nlogtarget = STDERR\nsyslogsocket = auto\nallowipv6 = yes\n"
        f"socket = {root}/socket\npidfile = {root}/pid\ndbfile = None\ndbpurgeage = 1d",
        "jail.conf": f"[trap]\nenabled = true\nfilter = trap\naction = mark\nlogpath = {log}\nbackend = pyinotify\n"
        "maxretry = 2\nfindtime = 1h\nbantime = 1d\nusedns = no\nignoreself = false",
        "filter.d/trap.conf": "[Definition]\ndatepattern = {NONE}\nfailregex = list=traps .* client=<ADDR> sender=",
        "action.d/mark.conf": f"[Definition]\nactionban = : >{root}/<ip>",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    command = [sys.executable, f"{FAIL2BAN}/usr/bin/fail2ban-server", "-f", "-c", str(root), "start"]
    return server(command, root / "socket", root / "log", {"PYTHONPATH": f"{FAIL2BAN}/usr/lib/python3/dist-packages"})


def compare_with_fail2ban(root: Path) -> None:
    site = trap_site(root / "ours", trigger("list:traps", "client", "2/1h"))
    with site.daemon():
        ours = time_trap(site, lambda client, ask: b"Client is blocked" in ask(client, "bob@example.org"))
    site, peer = trap_site(root / "theirs", ""), root / "fail2ban"
    with site.daemon(), fail2ban(peer, site.root / "log"):
        wait_for(lambda: "Jail 'trap' started" in (peer / "log").read_text(), "fail2ban's jail starts")
        theirs = time_trap(site, lambda client, _: os.path.exists(peer / client))
    for name, times in (("to the refusal", ours), ("to fail2ban's action", theirs)):
        print(f"from the deciding event {name}: median {statistics.median(times) * 1e3:.1f} ms,", end=" ")
        print(f"at worst {max(times) * 1e3:.1f}")
    report("  median ms to the refusal", statistics.median(ours) * 1e3, at_most=50)


def measure_costs(root: Path) -> None:
    """On one core, so that counting takes its time from the mail, and no run gains by where its threads land."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    on_list, on_sent = trigger("list:spam", "client", "1e6/1s"), trigger("sent", "login", "1e6/1s")
    compare_rates(root / "few", "1% of the mail is counted", LISTS, on_list, 0.01)
    compare_rates(root / "all", "all of it is", LISTS, on_list, 1)
    compare_rates(root / "sent", "`sent`, beside a list of recipients", LISTS, on_sent, 0, "ann")
    compare_rates(root / "alone", "`sent` alone", LISTS[LISTS.index("[list barred]") :], on_sent, 0, "ann")
    os.sched_setaffinity(0, cores)


def main() -> None:
    parts = {"cost": measure_costs, "memory": measure_flood, "delay": compare_with_fail2ban}
    with scratch() as root:
        for name in sys.argv[1:] or parts:
            parts[name](root)


if __name__ == "__main__":
    main()
