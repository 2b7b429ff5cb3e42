#!/usr/bin/env python3
"""sqlite_guard.py DATABASE: looks up the names on standard input in the table users(name, email).

A filter of the table's names stands in front, so most absent names cost no query. It never hides a name that was there
when it was trained; a real service trains again, or merges a small filter in, when rows are added. $BLOOMGATE names the
program if it is not on PATH.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path


def run_filter(arguments: list[str], lines: list[str]) -> list[str]:
    command = [os.environ.get("BLOOMGATE", "bloomgate"), "filter", *arguments]
    done = subprocess.run(command, input="".join(line + "\n" for line in lines), stdout=subprocess.PIPE, text=True)
    # Status 1 only means that no line passed.
    if done.returncode != 1:
        done.check_returncode()
    return done.stdout.splitlines()


def look_up(database: sqlite3.Connection, guard: str, wanted: list[str]) -> None:
    names = [name for (name,) in database.execute("SELECT name FROM users")]
    run_filter(["train", "-", "--tokens", "lines", "--fpr", "0.01", "-o", guard], names)
    queries = run_filter(["apply", guard], wanted)
    wasted = 0
    for name in queries:
        if row := database.execute("SELECT email FROM users WHERE name = ?", (name,)).fetchone():
            print(name, row[0])
        else:
            wasted += 1
    saved = len(wanted) - len(queries)
    print(f"{len(wanted)} lookups: {saved} queries saved, {len(queries)} made, {wasted} in vain", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    address = f"{Path(sys.argv[1]).resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as connection, tempfile.TemporaryDirectory() as folder:
        look_up(connection, f"{folder}/users.filter", sys.stdin.read().splitlines())
