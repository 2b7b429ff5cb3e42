"""`filter apply` beside grep and `filter dedup` beside mawk; or, given `study PLOT`, the study that docs/ shows."""

import os
import subprocess
import sys
import time
from pathlib import Path

from measure import BLOOMGATE, BUILD, medians, report, scratch, setting


def generate(folder: Path, kind: str, count: int) -> Path:
    with (folder / kind).open("wb") as output:
        subprocess.run([BUILD / "bench_records", kind, str(count)], stdout=output, check=True)
    return folder / kind


class Side:
    """A command that reads a file on standard input. Its output goes to a file, since grep spots /dev/null."""

    def __init__(self, name: str, command: list[str], source: Path) -> None:
        self.name, self.command, self.source = name, command, source
        self.output = source.with_name(name.replace(" ", "-") + ".out")
        self.memory = 0
        self.cpu = 0.0

    def __call__(self) -> float:
        with self.source.open("rb") as source, self.output.open("wb") as output:
            began = time.perf_counter()
            process = subprocess.Popen(self.command, stdin=source, stdout=output, env={**os.environ, "LC_ALL": "C"})
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, self.command)
        self.memory, self.cpu = usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime
        return seconds

    def lines(self) -> int:
        with self.output.open("rb") as output:
            return sum(block.count(b"\n") for block in iter(lambda: output.read(1 << 20), b""))


def race(ours: Side, theirs: Side) -> float:
    times = medians(ours, theirs)
    for side, seconds in zip((ours, theirs), times, strict=True):
        print(f"  {side.name:14} {seconds:7.2f} s, {side.cpu:7.2f} s of CPU, {side.memory / 2**20:7.1f} MiB, "
              f"{side.lines():,} lines out")
    return times[1] / times[0]


def race_grep(keywords: str, comments: Path, *flags: str) -> float:
    script = '"$0" filter train "$1" -o "$1.filter" && exec "$0" filter apply "$1.filter"'
    ours = Side("filter apply", ["sh", "-c", script, BLOOMGATE, keywords], comments)
    grep = Side(" ".join(["grep", *flags]), ["grep", *flags, "-f", keywords], comments)
    ratio = race(ours, grep)
    if "-w" in flags and not set(grep.output.read_bytes().splitlines()) <= set(ours.output.read_bytes().splitlines()):
        raise RuntimeError("filter apply missed a record that grep found")
    return ratio


def bench_apply(folder: Path) -> None:
    """With -w and many keywords grep takes milliseconds a line, so that race is short, and start-up counts in it."""
    words = setting("BENCH_FILTER_KEYWORDS", 100_000)
    keywords = str(generate(folder, "keywords", words))

    def comments(count: int) -> Path:
        path = generate(folder, "comments", count)
        print(f"{words:,} keywords in {count:,} comments ({path.stat().st_size / 2**20:.1f} MiB), training included")
        return path

    ratio = race_grep(keywords, comments(setting("BENCH_FILTER_WORD_RECORDS", 1000)), "-F", "-w", "-i")
    report("apply's speed over that of grep -F -w -i", ratio, at_least=10)
    ratio = race_grep(keywords, comments(setting("BENCH_FILTER_RECORDS", 500_000)), "-F", "-i")
    print(f"apply's speed over that of grep -F -i, which also stops at parts of words: {ratio:.3g}")


def bench_dedup(folder: Path) -> None:
    count = setting("BENCH_FILTER_URLS", 20_000_000)
    urls = generate(folder, "urls", count)
    print(f"{count:,} URLs ({urls.stat().st_size / 2**20:.0f} MiB), one in ten a repeat")
    ours, mawk = Side("filter dedup", [BLOOMGATE, "filter", "dedup"], urls), Side("mawk", ["mawk", "!seen[$0]++"], urls)
    report("dedup's speed over mawk's", race(ours, mawk), at_least=15)
    report("dedup's memory over mawk's", ours.memory / mawk.memory, at_most=0.1)


def study(folder: Path, plot: str) -> None:
    keywords = generate(folder, "keywords", setting("BENCH_STUDY_KEYWORDS", 10_000))
    comments = generate(folder, "comments", setting("BENCH_STUDY_RECORDS", 2_000_000))
    subprocess.run([BLOOMGATE, "filter", "study", keywords, comments, "--field", "Text", "--plot", plot], check=True)


def main() -> None:
    if sys.argv[1:2] == ["study"]:
        with scratch() as folder:
            study(folder, sys.argv[2])
        return
    # dedup goes first, since the peak memory of a child starts from this program's own.
    for bench in (bench_dedup, bench_apply):
        with scratch() as folder:
            bench(folder)


if __name__ == "__main__":
    main()
