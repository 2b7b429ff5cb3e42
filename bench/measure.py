"""What the benchmarks in Python share. They run from the project's root, after make."""

import contextlib
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

BUILD = Path(os.environ.get("BLOOMGATE_BUILD", "build")).resolve()
BLOOMGATE = str(BUILD / "bloomgate")


def setting(name: str, usual: int) -> int:
    """The environment variable's value, so that a benchmark can be tried at a smaller size."""
    return int(float(os.environ.get(name) or usual))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(*sides: Callable[[], float]) -> list[float]:
    """Runs the sides in turn, BENCH_RUNS times, so that noise falls on all alike. Each returns its figure."""
    rounds = [[side() for side in sides] for _ in range(setting("BENCH_RUNS", 3))]
    return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


def report(what: str, ratio: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    met = (at_least is None or ratio >= at_least) and (at_most is None or ratio <= at_most)
    target = f"at least {at_least:g}" if at_least is not None else f"at most {at_most:g}"
    print(f"{what}: {ratio:.3g} (target: {target}, {'met' if met else 'MISSED'})", flush=True)


def memory_bytes(pid: int, field: str = "VmRSS") -> int:
    """VmRSS is what is resident now, and VmHWM the most that has been. 0 once the process has ended."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder under BENCH_DIR or /var/tmp, which is on a disk where /tmp may not be."""
    with tempfile.TemporaryDirectory(prefix="bloomgate-bench-", dir=os.environ.get("BENCH_DIR", "/var/tmp")) as name:
        os.chmod(name, 0o755)
        yield Path(name)


def wait_for(holds: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s: {what}")
        time.sleep(0.002)


def listens(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


@contextlib.contextmanager
def server(
    command: list[str], path: Path, log: Path, environment: dict[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a program from when it listens on the unix socket until the block ends."""
    with (
        log.open("ab") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | (environment or {})) as process,
    ):
        try:
            wait_for(lambda: listens(path) or process.poll() is not None, f"{command[0]} listens")
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} ended: {log.read_text()[-1000:]}")
            yield process
        finally:
            process.terminate()


class Site:
    """A state directory and a configuration in a folder. The settings go on from inside [milter]."""

    def __init__(self, root: Path, settings: str = "") -> None:
        root.mkdir(exist_ok=True)
        self.root = root
        self.state = root / "state"
        self.control = self.state / "control.sock"
        self.milter = root / "milter.sock"
        self.config = root / "bloomgate.conf"
        # It never answers, and keeps the daemon from asking the machine's own resolver.
        self.resolver = socket.socket(type=socket.SOCK_DGRAM)
        self.resolver.bind(("127.0.0.1", 0))
        dns = "[dns]\nresolver = {}:{}".format(*self.resolver.getsockname())
        self.config.write_text(f"[milter]\nlisten = unix:{self.milter}\n{settings}\n{dns}\n")
        self.options = ["-d", str(self.state), "-c", str(self.config)]

    def command(self, *args: object) -> list[str]:
        return [BLOOMGATE, *self.options, *map(str, args)]

    def run(self, *args: object) -> str:
        done = subprocess.run(self.command(*args), capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(done.stderr)
        return done.stdout

    def daemon(
        self, environment: dict[str, str] | None = None
    ) -> contextlib.AbstractContextManager["subprocess.Popen[bytes]"]:
        return server([str(BUILD / "bloomgate-milter"), *self.options], self.control, self.root / "log", environment)
