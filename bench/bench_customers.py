"""What one customer can cost the others: many patterns in a scope, patterns in many scopes, and a large undo.

BENCH_VERDICTS sizes each round of questions, and BENCH_SCOPES the site whose every scope has 200 patterns.
"""

import functools
import json
from pathlib import Path

from bench_scopes import ask
from measure import Site, medians, memory_bytes, report, scratch, setting, timed

VERDICTS = setting("BENCH_VERDICTS", 100_000)
SCOPES = setting("BENCH_SCOPES", 4000)


def operate(site: Site, *requests: object) -> None:
    replies = [json.loads(line) for line in ask(site, "".join(json.dumps(one) + "\n" for one in requests).encode())]
    if failure := next((reply["error"] for reply in replies if "error" in reply), None):
        raise SystemExit(failure)


def add_patterns(site: Site, scope: str, count: int) -> None:
    patterns = [f"*offer{number}x*@*.example" for number in range(count)]
    operate(site, {"op": "add", "list": "local", "for": scope, "entries": patterns, "allow_wide": True})


def microseconds_a_verdict(site: Site, scope: str, count: int) -> float:
    """One sender in ten matches a pattern, and in turn they match them all."""
    senders = [f"friend{turn}" if turn % 10 else f"offer{turn // 10 % count}x" for turn in range(VERDICTS)]
    requests = "".join(f"check --for bob@{scope} {sender}@mail.example\n" for sender in senders).encode()
    answers: list[bytes] = []
    seconds = timed(lambda: answers.extend(ask(site, requests)))
    if [b'"reject"' in answer for answer in answers] != [turn % 10 == 0 for turn in range(VERDICTS)]:
        raise SystemExit(f"wrong verdicts with {count:,} patterns")
    return seconds / VERDICTS * 1e6


def compare_scopes(root: Path) -> None:
    site, sizes = Site(root / "patterns"), {"few.example": 50, "many.example": 5000}
    with site.daemon():
        for scope, count in sizes.items():
            add_patterns(site, scope, count)
        few, many = medians(*(functools.partial(microseconds_a_verdict, site, *size) for size in sizes.items()))
    print(f"a verdict for a scope with 5,000 patterns: {many:.2f} us, and {few:.2f} us with 50")
    report("the first to the second", many / few, at_most=2)


def measure_memory(root: Path) -> None:
    """Every pattern is matched, so that all are compiled."""
    site = Site(root / "scopes")
    with site.daemon():
        for number in range(SCOPES):
            add_patterns(site, f"c{number}.example", 200)
    sizes = []
    with site.daemon() as daemon:
        for number in range(SCOPES):
            ask(site, "".join(f"check --for c{number}.example offer{n}x@a.example\n" for n in range(200)).encode())
            if number + 1 in (SCOPES // 4, SCOPES):
                sizes.append(memory_bytes(daemon.pid) / 1e6)
    print(f"memory after {SCOPES:,} scopes of 200 patterns: {sizes[1]:.0f} MB, and {sizes[0]:.0f} MB after a quarter")
    report("the first to the second", sizes[1] / sizes[0], at_most=1.25)


def milliseconds_to_undo(count: int) -> float:
    """So many entries, each changed and put back since, behind as many other changes."""
    entries = [f"user{number}@mail.example" for number in range(count)]
    with scratch() as root, (site := Site(root)).daemon():
        for verb in ("add", "except"):
            operate(site, {"op": verb, "list": "local", "entries": entries})
        operate(site, {"op": "undo"}, *({"op": "add", "list": "local", "entry": "x" + entry} for entry in entries))
        seconds = timed(lambda: operate(site, {"op": "undo", "id": 1}))
        if b'"accept"' not in ask(site, f"check {entries[-1]}\n".encode())[0]:
            raise SystemExit("the undo had no effect")
    return 1000 * seconds


def main() -> None:
    with scratch() as root:
        compare_scopes(root)
        measure_memory(root)
    small, large = medians(*(functools.partial(milliseconds_to_undo, count) for count in (500, 5000)))
    print(f"an undo of 5,000 entries behind 5,000 changes: {large:.1f} ms, and {small:.1f} ms for 500 behind 500")
    report("the first to the second", large / small, at_most=15)


if __name__ == "__main__":
    main()
