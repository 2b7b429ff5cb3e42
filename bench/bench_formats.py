"""A load of CSV and of JSON Lines beside a load of the same addresses as a plain list.

BENCH_FORMAT_ENTRIES sets the size.
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path

from measure import Site, medians, report, scratch, setting, timed
from scale import write_addresses

ENTRIES = setting("BENCH_FORMAT_ENTRIES", 10_000_000)
# For each: the header, a row around the address, and the most that it should cost.
FORMATS = {
    "CSV": (b"email,reason,added\n", b"%s,%s,2026-05-%d\n", 2.0),
    "CSV with quotes": (b'"email","reason","added"\n', b'"%s","%s","2026-05-%d"\n', 2.0),
    "JSON Lines": (b"", b'{"email": "%s", "reason": "%s", "added": "2026-05-%d"}\n', 4.0),
}


def write_rows(addresses: Path, path: Path, header: bytes, row: bytes) -> Path:
    """Every row's reason is a state, which the load has to judge."""
    with addresses.open("rb") as lines, path.open("wb") as rows:
        rows.write(header)
        rows.writelines(
            row % (line[:-1], b"spam" if len(line) % 3 else b"phishing", 10 + number % 19)
            for number, line in enumerate(lines)
        )
    return path


def time_load(site: Site, path: Path) -> float:
    shutil.rmtree(site.state, ignore_errors=True)
    replies: list[str] = []
    seconds = timed(lambda: replies.append(site.run("load", "spam", path, "--json")))
    if json.loads(replies[0].splitlines()[-1])["entries"] != ENTRIES:
        raise SystemExit(f"{path.name} gave {replies[0]}")
    return seconds


def main() -> None:
    with scratch() as root:
        site, addresses = Site(root), write_addresses(root / "plain", 0, ENTRIES)
        files = [write_rows(addresses, root / name, header, row) for name, (header, row, _) in FORMATS.items()]
        os.sync()
        plain, *others = medians(*(partial(time_load, site, path) for path in (addresses, *files)))
        for (name, (_, _, most)), seconds in zip(FORMATS.items(), others, strict=True):
            print(f"{ENTRIES:,} addresses: {name} {seconds:.2f} s, plain {plain:.2f} s")
            report(f"{name}, times as long as plain", seconds / plain, at_most=most)


if __name__ == "__main__":
    main()
