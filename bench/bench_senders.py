"""What the rules on senders cost: a silent resolver to other mail, the From header to Postfix, and many aliases.

BENCH_SECONDS sizes each round with the silent resolver, BENCH_MESSAGES each Postfix run, and BENCH_ALIASES the aliases.
"""

import contextlib
import functools
import os
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench_policy import messages_per_second
from bench_scopes import FEW, mailbox, microseconds_a_verdict, milliseconds_to_start, write_table
from instances import Postfix
from measure import Site, medians, report, scratch, setting, timed

SECONDS = setting("BENCH_SECONDS", 6)
ALIASES = setting("BENCH_ALIASES", 200_000)
RATE = 50


def send(site: Site, sender: str, reply: str) -> float:
    """Each mail has a connection of its own, and is timed with the start of `try`."""

    def play() -> None:
        told = site.run("try", "--client", "192.0.2.7", "--from", sender, "--to", "bob@example.org")
        if reply not in told:
            raise SystemExit(f"mail from {sender} did not get {reply}: {told}")

    return timed(play)


def p99_of_other_mail(site: Site, domain: str, reply: str) -> float:
    """Mail comes at its times whether or not earlier mail has ended, so a stall counts for all that it delays."""
    with ThreadPoolExecutor(4 * RATE) as pool:
        began, others, beside = time.monotonic(), [], []
        for turn in range(RATE * SECONDS):
            time.sleep(max(0, began + turn / RATE - time.monotonic()))
            beside.append(pool.submit(send, site, f"user{turn}@host{turn}.{domain}", reply))
            others.append(pool.submit(send, site, f"user{turn}@other.example", "550 5.7.1"))
        for mail in beside:
            mail.result()
        return 1000 * statistics.quantiles([mail.result() for mail in others], n=100)[-1]


def compare_silence(root: Path) -> None:
    site = Site(root / "silent")
    site.run("add", "nets", "192.0.2.0/24", "--create", "--check", "client")
    site.run("add", "allow", "partner.example")
    with site.daemon():
        usual, silent = medians(
            functools.partial(p99_of_other_mail, site, "stranger.example", "550 5.7.1"),
            functools.partial(p99_of_other_mail, site, "partner.example", "451 4.4.3"),
        )
    print(f"p99 of other mail: {silent:.1f} ms beside {RATE} a second that need a silent resolver, else {usual:.1f} ms")
    report("the rise in ms", silent - usual, at_most=50)


def compare_under_postfix(root: Path) -> None:
    with contextlib.ExitStack() as stack:
        sides = []
        for name, check in (("from", "envelope from"), ("envelope", "envelope")):
            site = Site(root / name, f"socket-mode = 0666\n[list local]\ncheck = {check}")
            site.run("add", "local", *(f"user@spam{number}.example" for number in range(10_000)))
            stack.enter_context(site.daemon())
            postfix = Postfix(site.root / "postfix", f"unix:{site.milter}", discards=True)
            stack.callback(postfix.stop)
            sides.append(functools.partial(messages_per_second, postfix))
        both, envelope = medians(*sides)
    print(f"through Postfix, 20 clients: {both:,.0f} messages a second with From checked, and {envelope:,.0f} without")
    report("the first to the second", both / envelope, at_least=0.95)


def compare_aliases(root: Path) -> None:
    """Every recipient is an alias of another mailbox that has listings too, so it costs the most that it can."""
    aliases = root / "virtual"
    with aliases.open("w") as file:
        file.writelines(f"{mailbox(number)} {mailbox(FEW + number % FEW)}\n" for number in range(FEW))
        file.writelines(f"alias{number}@shop.example {mailbox(number % FEW)}\n" for number in range(FEW, ALIASES))
    sites = {"aliased": Site(root / "aliased", f"aliases = {aliases}"), "plain": Site(root / "plain")}
    for site in sites.values():
        site.run("add", "local", "--for-column", "mailbox", write_table(root / "table.csv", 2 * FEW))
    start, plain_start = medians(*(functools.partial(milliseconds_to_start, site) for site in sites.values()))
    print(f"the first verdict comes after {plain_start:.0f} ms without aliases")
    report(f"with {ALIASES:,}, in ms", start, at_most=1000)
    with sites["aliased"].daemon(), sites["plain"].daemon():
        chance = random.Random(1)
        costs = medians(*(functools.partial(microseconds_a_verdict, site, FEW, chance) for site in sites.values()))
    print("a verdict for an alias: {:.2f} us, and {:.2f} us at a site without aliases".format(*costs))
    report("the first to the second", costs[0] / costs[1], at_most=1.3)


def main() -> None:
    with scratch() as root:
        compare_silence(root)
        compare_aliases(root)
        if os.geteuid() == 0:
            compare_under_postfix(root)
        else:
            print("skipped the comparison under Postfix, which needs root")


if __name__ == "__main__":
    main()
