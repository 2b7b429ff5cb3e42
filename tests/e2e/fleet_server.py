"""A real Redis on loopback, and a way to it that can be cut."""

import contextlib
import select
import socket
import subprocess
import threading

from rig import as_lines, unused_port, wait_for


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, unused_port(), None

    def start(self, *options):
        settings = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", self.folder]
        self.process = subprocess.Popen(["redis-server", *settings, *options], stdout=subprocess.DEVNULL)
        wait_for(self.listens, "Redis listens")

    def listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, *words, last=None):
        command = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *(["-x"] if last else []), *words]
        return subprocess.run(command, input=last, capture_output=True, check=True).stdout.decode().strip()

    def dump(self):
        """All that it holds."""
        commands = [f"HGETALL bloomgate:{key}" for key in ("newest", "shared", "hosts", "erasures")]
        commands += [f"XRANGE bloomgate:{key} - +" for key in ("changes", "fresh")]
        client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(client, input=as_lines(commands).encode(), capture_output=True, check=True).stdout

    def settings(self, name, login="", port=None):
        return f"[fleet]\nurl = redis://{login}127.0.0.1:{port or self.port}/0\nname = {name}\n"


class Cable:
    """Passes connections on to the server. While it is cut it swallows their bytes, and mending it hangs up."""

    def __init__(self, server):
        self.server, self.whole, self.epoch = server, True, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=(self.listener.accept()[0],), daemon=True).start()

    def relay(self, near):
        epoch = self.epoch
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self.server.port)) as far:
            while epoch == self.epoch:
                for end in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    if self.whole and epoch == self.epoch:
                        (far if end is near else near).sendall(data)

    def cut(self):
        self.whole = False

    def mend(self):
        if not self.whole:
            self.epoch += 1
            self.whole = True

    def close(self):
        self.epoch += 1
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
