"""Runs bench_exchange, for bench_web.py and bench_policy.py."""

import subprocess
from pathlib import Path

from measure import BUILD, setting


def exchange(path: Path, requests: list[str], end: str, wanted: str) -> tuple[float, int, int]:
    """Requests a second over BENCH_MILLISECONDS, how many were sent, and how many replies held the wanted text."""
    file = path.with_name("requests")
    file.write_text("\0".join(requests))
    command = [BUILD / "bench_exchange", f"unix:{path}", file, end, wanted, setting("BENCH_MILLISECONDS", 1000)]
    sent, seconds, matched = subprocess.check_output([str(word) for word in command]).split()
    return int(sent) / float(seconds), int(sent), int(matched)
