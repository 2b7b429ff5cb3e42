"""Runs bench_exchange, a client that sends one request at a time."""

import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, setting


def exchange(path: Path, requests: list[str], end: str, wanted: str) -> tuple[float, int, int]:
    """Requests a second over BENCH_MILLISECONDS, how many were sent, and how many replies held the wanted text."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("\0".join(requests))
        file.flush()
        milliseconds = setting("BENCH_MILLISECONDS", 1000)
        command = [BUILD / "bench_exchange", f"unix:{path}", file.name, end, wanted, milliseconds]
        sent, seconds, matched = subprocess.check_output([str(word) for word in command]).split()
    return int(sent) / float(seconds), int(sent), int(matched)
