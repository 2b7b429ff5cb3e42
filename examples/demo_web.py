"""Serves the web page on loopback from a scratch folder, with made-up lists and verdicts, until it is interrupted."""

import contextlib
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
SECTIONS = """
[list newsletters]
action = tag
[list disposable]
action = quarantine
[list traps]
check = recipient
action = discard
[trigger trapped]
on = list:traps
key = client
count = 2/1h
add = local-clients
expires = 7d
"""
TRAP = "never-used@example.org"
FEEDS = {
    "spam": (4200, "cheap-pills.example lucky-draw.example paper-supplier.example"),
    "phishing": (860, "bank-verify.example parcel-notice.example"),
    "disposable": (1500, "ten-minutes.example"),
    "newsletters": (120, "daily-deals.example"),
}
LISTINGS = [
    ("add", "local", "seo-experts.example", "--reason", "Cold sales mail, ticket 4711"),
    ("add", "local", "noisy@survey.example", "--reason", "Daily surveys", "--expires", "30d"),
    ("add", "allow", "payroll.example", "--reason", "Our payroll provider"),
    ("add", "local", "shoe-shop.example", "--for", "bob@example.org", "--reason", "Unsubscribing does not work"),
    ("add", "allow", "club@daily-deals.example", "--for", "bob@example.org"),
    ("add", "local", "günstig.example", "--reason", "Fake shop"),
    ("except", "spam", "orders@paper-supplier.example", "--for", "bob@example.org", "--reason", "Ticket 4712"),
    ("add", "traps", TRAP),
]
TOKENS = {
    "administers": ("boss", "--admin"),
    "writes": ("desk", "--write"),
    "reads": ("viewer",),
    "bob@example.org": ("bob", "--write", "--for", "bob@example.org"),
}


def bloomgate(*args: str, stdin: str = "") -> str:
    done = subprocess.run([BUILD / "bloomgate", *args], input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout.strip()


def fill(state: Path) -> dict[str, str]:
    for name, (count, known) in FEEDS.items():
        entries = [*known.split(), *(f"{name}-{number}.example" for number in range(count))]
        bloomgate("load", name, "-", stdin="\n".join(entries))
    for listing in LISTINGS:
        bloomgate(*listing)
    subprocess.run([BUILD / "made-up-verdicts", state, "6000"], check=True)
    return {purpose: bloomgate("token", "create", *options) for purpose, options in TOKENS.items()}


def serve(root: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    config = root / "bloomgate.conf"
    config.write_text(f"[milter]\nlisten = unix:{root}/milter\n[control]\nhttp = inet:127.0.0.1:{port}\n{SECTIONS}")
    os.environ.update(BLOOMGATE_DIR=str(root / "state"), BLOOMGATE_CONFIG=str(config))
    tokens = fill(root / "state")
    with subprocess.Popen([BUILD / "bloomgate-milter"]) as daemon:
        try:
            while subprocess.run([BUILD / "bloomgate", "status"], capture_output=True, check=False).returncode:
                if daemon.poll() is not None:
                    raise SystemExit("the daemon did not start")
                time.sleep(0.05)
            for _ in range(2):
                bloomgate("try", "--client", "198.51.100.77", "--from", "bot@harvest.example", "--to", TRAP)
            print(f"Open http://127.0.0.1:{port}/ and sign in with one of these tokens. Ctrl-C ends the demo.")
            print("\n".join(f"  {purpose:16} {token}" for purpose, token in tokens.items()))
            settings = shlex.join(f"{name}={os.environ[name]}" for name in ("BLOOMGATE_DIR", "BLOOMGATE_CONFIG"))
            print(f"To point the command at the demo, in another terminal:\n  export {settings}")
            print(f"  {shlex.quote(str(BUILD / 'bloomgate'))} lists", flush=True)
            daemon.wait()
        finally:
            daemon.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="bloomgate-") as scratch:
        serve(Path(scratch))
