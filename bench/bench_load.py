"""A load beside sort -u, an append beside the load, loads under each digest, and check beside postmap on cdb.

BENCH_LOAD_ENTRIES, BENCH_DIGEST_ENTRIES and BENCH_CHECK_ENTRIES set the sizes, and 0 leaves that part out. The argument
is a folder where Debian's postfix and postfix-cdb are unpacked.
"""

import itertools
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Site, medians, report, scratch, setting, timed
from scale import check_answers, wait_until_warm, write_addresses

APPENDED = 1000
DIGEST_BYTES = {"md5": 16, "sha1": 20, "sha256": 32}


def sort_unique(addresses: Path, output: Path) -> None:
    """With the load's memory and cores, and synced like it."""
    command = ["sort", "-u", "-S", "1G", "-T", str(output.parent), "-o", str(output), str(addresses)]
    subprocess.run(command, env={**os.environ, "LC_ALL": "C"}, check=True)
    with output.open("rb") as written:
        os.fsync(written.fileno())


def time_load(site: Site, *arguments: object) -> float:
    shutil.rmtree(site.state, ignore_errors=True)
    return timed(lambda: site.run("load", "spam", *arguments))


def measure_load(root: Path, count: int) -> None:
    site = Site(root)
    addresses = write_addresses(root / "addresses", 0, count)
    firsts = itertools.count(count, APPENDED)
    os.sync()

    def append() -> float:
        more = write_addresses(root / "more", next(firsts), APPENDED)
        return timed(lambda: site.run("load", "spam", more, "--append"))

    def sort() -> float:
        (root / "sorted").unlink(missing_ok=True)
        return timed(lambda: sort_unique(addresses, root / "sorted"))

    loading, appending, sorting = medians(partial(time_load, site, addresses), append, sort)
    print(f"{count:,} addresses, {addresses.stat().st_size / count:.1f} bytes each")
    print(f"load {loading:.2f} s, sort -u {sorting:.2f} s, append of {APPENDED:,} {appending * 1000:.1f} ms")
    report("load, times as fast as sort -u", sorting / loading, at_least=15)
    report("append, percent of the time to load 100 million", 100 * appending / (loading * 1e8 / count), at_most=1)


def write_digests(path: Path, count: int, size: int) -> Path:
    source = random.Random(1)
    with path.open("w") as output:
        for first in range(0, count, 100_000):
            print(source.randbytes(size * min(100_000, count - first)).hex("\n", size), file=output)
    return path


def measure_digests(root: Path, count: int) -> None:
    site = Site(root)
    addresses = write_addresses(root / "addresses", 0, count)
    inputs = {
        "addresses": dict.fromkeys(DIGEST_BYTES, addresses),
        "published digests": {name: write_digests(root / name, count, size) for name, size in DIGEST_BYTES.items()},
    }
    os.sync()
    for what, files in inputs.items():
        times = medians(*(partial(time_load, site, path, "--digest", name) for name, path in files.items()))
        print(f"{count:,} {what}:", ", ".join(f"{name} {took:.2f} s" for name, took in zip(files, times, strict=True)))
        report("the slowest, times as fast as md5", times[0] / max(times[1:]), at_least=0.5)


def postmap_command(root: Path, postfix: Path) -> list[str]:
    """Runs the unpacked postmap under a configuration of its own."""
    libraries = postfix / "usr/lib/postfix"
    folder = root / "postfix"
    folder.mkdir()
    (folder / "main.cf").write_text(
        f"compatibility_level = 3.6\nmeta_directory = {folder}\nshlib_directory = {libraries}\n"
        "myhostname = bench.example\nmail_owner = daemon\nsetgid_group = mail\n"
    )
    (folder / "dynamicmaps.cf").write_text("cdb postfix-cdb.so dict_cdb_open mkmap_cdb_open\n")
    # Postfix waits for a main.cf that has only just been written.
    os.utime(folder / "main.cf", (0, 0))
    return ["env", f"LD_LIBRARY_PATH={libraries}", f"MAIL_CONFIG={folder}", str(postfix / "usr/sbin/postmap")]


def time_filter(command: list[str], probes: Path, output: Path) -> float:
    # ext4 would write a file that was truncated to the disk at once, during the next run.
    output.unlink(missing_ok=True)
    with probes.open("rb") as source, output.open("wb") as sink:
        return timed(lambda: subprocess.run(command, stdin=source, stdout=sink, check=True))


def measure_check(root: Path, count: int, postfix: Path) -> None:
    site = Site(root)
    addresses = write_addresses(root / "addresses", 0, count)
    probes = write_addresses(root / "probes", 0, count, 100 * count)
    postmap, table = postmap_command(root, postfix), f"cdb:{root / 'access'}"
    site.run("load", "spam", addresses)
    (root / "access").write_bytes(addresses.read_bytes().replace(b"\n", b" REJECT\n"))
    subprocess.run([*postmap, "-w", table], check=True)
    os.sync()

    ways: dict[str, list[str]] = {"every core": [], "one core": ["taskset", "-c", "0"]}
    for cores, pinned in ways.items():
        checking, mapping = medians(
            partial(time_filter, [*pinned, *site.command("check")], probes, root / "ours"),
            partial(time_filter, [*pinned, *postmap, "-q", "-", table], probes, root / "theirs"),
        )
        ours, theirs = (root / "ours").read_bytes().count(b"\treject\t"), (root / "theirs").read_bytes().count(b"\n")
        if ours != theirs:
            raise SystemExit(f"check found {ours:,} addresses and postmap {theirs:,}")
        print(f"{count:,} against {count:,}, {ours:,} listed: check {checking:.2f} s, postmap {mapping:.2f} s")
        report(f"check on {cores}, times as fast as postmap -q on cdb", mapping / checking, at_least=4 if pinned else 7)
    with site.daemon():
        wait_until_warm(site)
        check_answers(site, count, count)


def main() -> None:
    parts: list[tuple[Callable[[Path, int], None], int]] = [
        (measure_load, setting("BENCH_LOAD_ENTRIES", 30_000_000)),
        (measure_digests, setting("BENCH_DIGEST_ENTRIES", 10_000_000)),
        (partial(measure_check, postfix=Path(sys.argv[1]).resolve()), setting("BENCH_CHECK_ENTRIES", 10_000_000)),
    ]
    for measure, count in parts:
        if count:
            with scratch() as root:
                measure(root, count)


if __name__ == "__main__":
    main()
