"""Postfix with five access tables of its own, and with lists in their places.

BENCH_MESSAGES sizes each run, and BENCH_RULES the large pcre table. No line matches, so all are asked. It needs root.
"""

import contextlib
import functools
import os
import socket
import subprocess
from pathlib import Path

from bench_policy import messages_per_second
from instances import UNPACKED, Postfix
from measure import Site, medians, report, scratch, setting

RULES = setting("BENCH_RULES", 10_000)
SMALL = 100


def start_postfix(folder: Path, patterns: int) -> Postfix:
    tables = [
        ("client", "cidr", [f"10.0.{number}.0/24" for number in range(SMALL)]),
        ("client", "hash", [f"dialup{number}.example" for number in range(SMALL)]),
        ("helo", "hash", [f"forged{number}.example" for number in range(SMALL)]),
        ("sender", "pcre", [rf"/^offers?{number}-\d+@.*\.example$/" for number in range(patterns)]),
        ("recipient", "hash", [f"gone{number}@example.org" for number in range(SMALL)]),
    ]
    names = [f"{kind}:{folder}-{check}-{kind}" for check, kind, _ in tables]
    checks = ", ".join(f"check_{check}_access {name}" for (check, _, _), name in zip(tables, names, strict=True))
    postfix = Postfix(folder, "", f"smtpd_recipient_restrictions = {checks}", discards=True)
    for (_, kind, keys), name in zip(tables, names, strict=True):
        Path(name.split(":")[1]).write_text("".join(f"{key} REJECT\n" for key in keys))
        if kind == "hash":
            postfix.tool("postmap", name).check_returncode()
    postfix.restart()
    return postfix


def take_over(site: Site, postfix: Postfix) -> None:
    env = postfix.env | {"PATH": f"{UNPACKED}/usr/sbin:/usr/bin:/bin"}
    command = site.command("import", "postfix", "--postfix", postfix.root)
    lines = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.splitlines()
    (change,) = (line for line in lines if line.startswith("  postconf "))
    if change.count("policy_context") != 5:
        raise SystemExit(f"not every table moved: {change}")
    subprocess.run(["sh", "-c", change], env=env, check=True)
    postfix.restart()


def main() -> None:
    if os.geteuid() != 0:
        print("skipped the benchmark of the import, which needs root")
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with scratch() as root, contextlib.ExitStack() as stack:
        site = Site(root, f"[control]\npolicy = inet:127.0.0.1:{port}")
        sides = []
        for name, patterns in (("small", SMALL), ("small-lists", SMALL), ("large", RULES), ("large-lists", RULES)):
            postfix = start_postfix(root / name, patterns)
            stack.callback(postfix.stop)
            if name.endswith("lists"):
                take_over(site, postfix)
            sides.append(functools.partial(messages_per_second, postfix))
        with site.daemon():
            small, small_lists, large, large_lists = medians(*sides)
    print(f"20 clients, messages a second: {small:,.0f} with small tables, and {small_lists:,.0f} with their lists")
    print(f"with {RULES:,} lines of pcre: {large:,.0f} with the tables, and {large_lists:,.0f} with their lists")
    report("lists against small tables", small_lists / small, at_least=0.85)
    report(f"lists against tables with {RULES:,} lines of pcre", large_lists / large, at_least=1)


if __name__ == "__main__":
    main()
