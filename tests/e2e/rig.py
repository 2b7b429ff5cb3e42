"""A scratch installation, for tests that drive the built programs from outside."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from nameserver import Nameserver

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
BACKENDS = ("bloom", "md5", "exact", "ribbon")


def skip_unless(possible, reason):
    """In CI a skip is a failure."""
    if not possible:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_root(what):
    skip_unless(os.geteuid() == 0, f"skipped for want of root: {what}")


def wait_for(holds, what, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, f"not within {seconds} s: {what}"
        time.sleep(0.01)
    return result


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def metrics_page(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics", timeout=20) as page:
        return page.read().decode()


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


def as_lines(items):
    return "".join(item + "\n" for item in items)


def senders(count, name="user"):
    return [f"{name}{number}@mail{number % 101}.example" for number in range(count)]


class Host:
    """A state directory, a configuration and perhaps a daemon."""

    def __init__(self, root):
        self.root = root
        self.state = root / "state"
        self.control = self.state / "control.sock"
        self.config = root / "bloomgate.conf"
        self.milter = root / "milter.sock"
        self.log = root / "daemon.log"
        self.env = {**os.environ, "BLOOMGATE_DIR": str(self.state), "BLOOMGATE_CONFIG": str(self.config)}
        self.daemon = None
        self.dns = Nameserver()
        self.configure()

    def configure(self, text="", listen=None):
        """The text goes on from inside [milter]."""
        dns = "[dns]\nresolver = {}:{}".format(*self.dns.address)
        self.config.write_text(f"[milter]\nlisten = {listen or f'unix:{self.milter}'}\n{text}\n{dns}\n")

    def write(self, name, content):
        (self.root / name).write_bytes(as_bytes(content))
        return self.root / name

    def files(self):
        """What the state directory holds, by path."""
        return {path: path.read_bytes() for path in self.state.rglob("*") if path.is_file()}

    def give_state(self, user):
        self.state.mkdir(mode=0o750)
        os.chown(self.state, user.pw_uid, user.pw_gid)

    def owners(self):
        return {path.stat().st_uid for path in (self.state, *self.state.rglob("*"))}

    def spawn(self, *args, **options):
        return subprocess.Popen([BUILD / "bloomgate", *map(str, args)], **{"env": self.env, **options})

    def run(self, *args, stdin="", status=(0,), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.spawn(*args, **pipes, **options) as process:
            try:
                streams = process.communicate(as_bytes(stdin), timeout=120)
            finally:
                process.kill()
        out, messages = (stream.decode("utf-8", "surrogateescape") for stream in streams)
        assert process.returncode in status, f"{args!r:.300} gave {process.returncode}: {messages}"
        return subprocess.CompletedProcess(args, process.returncode, out, messages)

    def error(self, *args, **options):
        """The message of a command that must fail."""
        return self.run(*args, status=(2,), **options).stderr

    def rows(self, *args, stdin=""):
        output = self.run(*args, "--json", stdin=stdin, status=(0, 1)).stdout
        return [json.loads(line) for line in output.splitlines()]

    def load(self, name, content, *flags):
        return self.rows("load", name, self.write("feed", content), *flags)[-1]

    def actions(self, *addresses):
        return [row["action"] for row in self.rows("check", stdin=as_lines(addresses))]

    def launch(self, command=(BUILD / "bloomgate-milter",), **options):
        with self.log.open("ab") as log:
            return subprocess.Popen(command, **{"env": self.env, "stdin": subprocess.DEVNULL, "stderr": log, **options})

    def start(self, *args, **options):
        self.daemon = self.launch(*args, **options)

        def answers():
            assert self.daemon.poll() is None, self.log.read_text(errors="replace")
            try:
                return self.ask("status")
            except (OSError, ValueError):
                return None

        wait_for(answers, "the daemon answers")

    def stop(self):
        self.daemon.terminate()
        assert self.daemon.wait(20) == 0, self.log.read_text(errors="replace")[-3000:]

    def kill(self):
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait()

    def connect(self, path=None):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(20)
        if code := client.connect_ex(str(path or self.control)):
            client.close()
            raise OSError(code, os.strerror(code))
        return client

    def ask(self, *requests):
        """Pipelines a few requests on the control socket."""
        with self.connect() as client, client.makefile("rb") as replies:
            client.sendall(as_bytes(as_lines(requests)))
            return [json.loads(replies.readline()) for _ in requests]
