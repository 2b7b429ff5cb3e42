"""Pipes generated addresses into the real load, serves them, as a zone too, and swaps a second version in.

BENCH_BILLIONS_ENTRIES sets the size, BENCH_BACKEND the backend, and BENCH_DIR the disk. The time for each entry is
held against that of a load of 100 million, or of a tenth the size if that is less.
"""

import contextlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench_zones import checked_queries, digests, is_listed, prepare_peers, unused_port, zone_settings
from measure import Site, medians, memory_bytes, report, scratch, setting, wait_for
from scale import ask, check_answers, generator, wait_until_warm

LOADER_MEMORY = 1 << 30
BACKEND = os.environ.get("BENCH_BACKEND", "bloom")
DISK_BYTES_AN_ENTRY = 33  # two versions, and the spill files that the second has not yet replaced


class Load(NamedTuple):
    seconds: float
    resident: int


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return total


def load(site: Site, first: int, count: int, watch: Callable[[], object] = lambda: None) -> Load:
    """Calls `watch` a few times a second meanwhile."""
    began, watched, resident = time.perf_counter(), 0.0, 0
    command = site.command("load", "spam", "-", "--memory", LOADER_MEMORY, "--backend", BACKEND, "--json")
    with (
        subprocess.Popen(generator(first, count), stdout=subprocess.PIPE) as addresses,
        subprocess.Popen(command, stdin=addresses.stdout, stdout=subprocess.PIPE) as loader,
    ):
        while loader.poll() is None:
            resident = max(resident, memory_bytes(loader.pid, "VmHWM"))
            if time.perf_counter() - watched > 0.25:
                watch()
                watched = time.perf_counter()
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        if loader.returncode or json.loads(loader.communicate()[0])["entries"] != count:
            raise SystemExit(f"the load of {count:,} addresses failed")
    return Load(seconds, resident)


def measure_first_load(site: Site, count: int) -> None:
    fewer = min(count // 10, 100_000_000)

    def small_load() -> float:
        seconds = load(site, 0, fewer).seconds
        shutil.rmtree(site.state)
        return seconds

    (small,) = medians(small_load)
    sizes = [0]
    large = load(site, 0, count, lambda: sizes.append(disk_bytes(site.state)))
    final = disk_bytes(site.state)
    print(f"load of {count:,}: {large.seconds:.1f} s; of {fewer:,}: {small:.2f} s; the generator's time included")
    report("time for each entry, against the smaller load", large.seconds / count / (small / fewer), at_most=1.5)
    report("the loader's peak memory, as a share of --memory", large.resident / LOADER_MEMORY, at_most=1)
    report("filter bytes an entry", json.loads(site.run("lists", "--json"))["filter_bytes"] / count, at_most=1.35)
    report("disk bytes an entry", final / count, at_most=16)
    report("peak disk, times the final size", max(*sizes, final) / final, at_most=1.3)


def expect(site: Site, number: int, action: str) -> None:
    address = subprocess.check_output(generator(number, 1), text=True).strip()
    if (reply := ask(site, f"check {address}")).get("action") != action:
        raise SystemExit(f"wanted {action}: {reply}")


def measure_serving(site: Site, count: int, port: int) -> None:
    listed, others = digests("md5", 1, 100_000, count - 1), digests("md5", count + 1, 900_000)
    began = time.perf_counter()
    with site.daemon() as daemon:
        expect(site, count - 1, "reject")
        report("seconds from the daemon's start to its first answer", time.perf_counter() - began, at_most=1)
        wait_for(lambda: is_listed(port, listed[0]), "the zone answers")
        report("seconds to the zone's first answer", time.perf_counter() - began, at_most=1)
        wait_until_warm(site)
        print(f"every filter in memory after {time.perf_counter() - began:.1f} s")
        check_answers(site, count, setting("BENCH_CHECK_ENTRIES", 10_000_000))
        report("the daemon's peak memory, GB", memory_bytes(daemon.pid, "VmHWM") / 1e9, at_most=3)

        # The versions share all but one address at each end.
        with checked_queries(site.root, port, listed, others, 2_000):
            second = load(site, 1, count, lambda: expect(site, count // 2, "reject"))
            expect(site, 0, "accept")
            expect(site, count, "reject")
            wait_until_warm(site)
        print(f"a second version, loaded while serving: {second.seconds:.1f} s")
        report("the daemon's peak memory through the swap, GB", memory_bytes(daemon.pid, "VmHWM") / 1e9, at_most=3)


def main() -> None:
    count = setting("BENCH_BILLIONS_ENTRIES", 2_000_000_000)
    with scratch() as root:
        needed, free = DISK_BYTES_AN_ENTRY * count, shutil.disk_usage(root).free
        if free < needed:
            raise SystemExit(
                f"this needs {needed / 1e9:.0f} GB in {root.parent}, which has {free / 1e9:.0f} GB; "
                "set BENCH_DIR to another disk, or BENCH_BILLIONS_ENTRIES to fewer"
            )
        prepare_peers()
        port = unused_port()
        site = Site(root, zone_settings(port))
        measure_first_load(site, count)
        measure_serving(site, count, port)


if __name__ == "__main__":
    main()
