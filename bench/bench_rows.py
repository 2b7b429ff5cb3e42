"""`add --for-column` with no daemon, beside another build of bloomgate.

BENCH_ROWS sets the size. BENCH_OTHER_BUILD is the folder of the other build; without it, only this one is timed.
"""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from bench_scopes import LISTINGS, blocked, mailbox, write_table
from measure import BUILD, medians, report, scratch, setting, timed

MAILBOXES = setting("BENCH_ROWS", 2_000_000) // LISTINGS


def time_add(build: Path, table: Path) -> float:
    state, config = table.with_name("state"), table.with_name("empty.conf")
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    command = [build / "bloomgate", "-d", state, "-c", config]
    config.touch()
    shutil.rmtree(state, ignore_errors=True)
    os.sync()
    seconds = timed(lambda: run([*command, "add", "local", table, "--for-column", "mailbox"]))
    for number in (0, MAILBOXES - 1):
        run([*command, "check", "--for", mailbox(number), blocked(number, LISTINGS - 1)])
    return seconds


def main() -> None:
    other = os.environ.get("BENCH_OTHER_BUILD")
    builds = [BUILD, Path(other)] if other else [BUILD]
    with scratch() as root:
        table = write_table(root / "listings.csv", MAILBOXES)
        times = medians(*(partial(time_add, build, table) for build in builds))
    for build, seconds in zip(builds, times, strict=True):
        print(f"{MAILBOXES * LISTINGS:,} rows: {seconds:.1f} s with {build}")
    if other:
        report("times as fast as the other build", times[1] / times[0], at_least=4)


if __name__ == "__main__":
    main()
