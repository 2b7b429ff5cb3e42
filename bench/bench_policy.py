"""The policy server beside postfwd with the same rules, and Postfix with the policy server, the milter and neither.

BENCH_RULES sizes the list, and BENCH_MESSAGES each Postfix run. One sender in ten is listed. It needs root.
"""

import contextlib
import functools
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from exchange import exchange
from instances import Postfix
from measure import BUILD, Site, listens, medians, report, scratch, setting, timed, wait_for

RULES = setting("BENCH_RULES", 10_000)
MESSAGES = setting("BENCH_MESSAGES", 3000)
UNPACKED = BUILD / "postfwd"


def listed(number: int) -> str:
    return f"user{number}@spam{number}.example"


def request(number: int) -> str:
    sender = listed(number * 7919 % RULES) if number % 10 == 0 else f"user{number}@good{number}.example"
    return (
        "request=smtpd_access_policy\nprotocol_state=RCPT\nprotocol_name=ESMTP\nclient_address=192.0.2.7\n"
        f"client_name=unknown\nhelo_name=client.example\ninstance={number}\nsender={sender}\n"
        "recipient=bob@example.org\n\n"
    )


def requests_per_second(path: Path) -> float:
    rate, sent, refused = exchange(path, [request(number) for number in range(100_000)], "\n\n", "action=550")
    if refused != (sent + 9) // 10:
        raise SystemExit(f"{path.name} refused {refused} of {sent}")
    return rate


@contextlib.contextmanager
def postfwd(folder: Path, rules: str) -> Iterator[Path]:
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "rules").write_text(rules)
    path = folder / "postfwd.sock"
    pid = folder / "pid"
    options = f"--daemon --nodns --norulestats --norulelog --stdout -u nobody -g nogroup --proto unix --port {path}"
    command = [str(UNPACKED / "usr/sbin/postfwd1"), *options.split(), "-f", f"{folder}/rules", "--pidfile", str(pid)]
    with (folder / "log").open("w") as log:
        subprocess.run(command, stdout=log, stderr=log, check=True)
    wait_for(lambda: pid.exists() and pid.read_text().strip(), "postfwd starts")
    try:
        wait_for(lambda: listens(path), "postfwd listens")
        yield path
    finally:
        os.kill(int(pid.read_text()), signal.SIGTERM)
        wait_for(lambda: not listens(path), "postfwd stops")


def compare_with_postfwd(root: Path, policy: Path) -> None:
    """postfwd can have a rule for each sender, or one rule with all of them, which is faster."""
    senders = root / "feed"
    each = "".join(f"id=R{number}; sender=={listed(number)}; action=550 5.7.1 No\n" for number in range(RULES))
    with (
        postfwd(root / "each", each) as many,
        postfwd(root / "one", f"id=R; sender==file:{senders}; action=550 5.7.1 No\n") as one,
    ):
        ours, *theirs = medians(*(functools.partial(requests_per_second, path) for path in (policy, many, one)))
    print(f"{RULES:,} rules, one connection: {ours:,.0f} requests a second")
    for form, rate in zip(("a rule for each sender", "one rule with a file"), theirs, strict=True):
        report(f"times postfwd's {rate:,.0f} with {form}", ours / rate, at_least=20)


def messages_per_second(postfix: Postfix) -> float:
    arguments = ["-s", 20, "-m", MESSAGES, "-f", "ann@good.example", "-t", "bob@example.org"]
    return MESSAGES / timed(
        lambda: postfix.tool("smtp-source", *arguments, f"127.0.0.1:{postfix.port}").check_returncode()
    )


def compare_under_postfix(site: Site, policy: Path) -> None:
    setups = {
        "the policy server": ("", f"smtpd_recipient_restrictions = check_policy_service unix:{policy}"),
        "the milter": (f"unix:{site.milter}", ""),
        "neither": ("", ""),
    }
    with contextlib.ExitStack() as stack:
        sides = []
        for number, (milter, settings) in enumerate(setups.values()):
            postfix = Postfix(site.root / f"postfix{number}", milter, settings, discards=True)
            stack.callback(postfix.stop)
            sides.append(functools.partial(messages_per_second, postfix))
        for name, rate in zip(setups, medians(*sides), strict=True):
            print(f"through Postfix, 20 clients, with {name}: {rate:,.0f} messages a second")


def main() -> None:
    if os.geteuid() != 0:
        print("skipped the benchmark of the policy server, which needs root")
        return
    subprocess.run(["scripts/need-packages", "libnet-server-perl", "libnet-dns-perl"], check=True)
    subprocess.run(["scripts/unpack-packages", UNPACKED, "postfwd"], check=True)
    with scratch() as root:
        policy = root / "policy.sock"
        site = Site(root, f"socket-mode = 0666\n[control]\npolicy = unix:{policy}")
        (root / "feed").write_text("".join(listed(number) + "\n" for number in range(RULES)))
        site.run("load", "spam", root / "feed")
        with site.daemon():
            compare_with_postfwd(root, policy)
            compare_under_postfix(site, policy)


if __name__ == "__main__":
    main()
