"""Serves the web page on loopback from a scratch folder, with made-up lists and verdicts, until it is interrupted."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
SECTIONS = "[list newsletters]\naction = tag\n[list disposable]\naction = quarantine\n"
FEEDS = {
    "spam": (4200, "cheap-pills.example lucky-draw.example paper-supplier.example"),
    "phishing": (860, "bank-verify.example listing_array-notice.example"),
    "disposable": (1500, "ten-minutes.example"),
    "newsletters": (120, "daily-deals.example"),
}
LISTINGS = [
    ("add", "local", "seo-experts.example", "--reason", "Cold sales mail, ticket 4711"),
    ("add", "local", "noisy@survey.example", "--reason", "Daily surveys", "--expires", "30d"),
    ("add", "allow", "payroll.example", "--reason", "Our payroll provider"),
    ("add", "local", "shoe-shop.example", "--for", "bob@example.org", "--reason", "Unsubscribing does not work"),
    ("add", "allow", "club@daily-deals.example", "--for", "bob@example.org"),
]
TOKENS = {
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
            print(f"Open http://127.0.0.1:{port}/ and sign in with one of these tokens. Ctrl-C ends the demo.")
            print("\n".join(f"  {purpose:16} {token}" for purpose, token in tokens.items()), flush=True)
            daemon.wait()
        finally:
            daemon.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="bloomgate-") as scratch:
        serve(Path(scratch))
