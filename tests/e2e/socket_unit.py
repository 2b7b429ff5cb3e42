"""Holding sockets and handing them to a daemon, as systemd does."""

import socket
import sys

LAUNCHER = """
import fcntl, os, sys
fds = [fcntl.fcntl(int(fd), fcntl.F_DUPFD_CLOEXEC, 100) for fd in sys.argv[2:]]
for place, fd in enumerate(fds):
    os.dup2(fd, 3 + place)
os.execve(sys.argv[1], sys.argv[1:2], {**os.environ, "LISTEN_PID": str(os.getpid()), "LISTEN_FDS": str(len(fds))})
"""


def hand_over(program, *listeners):
    """The options for Host.start()."""
    fds = [listener.fileno() for listener in listeners]
    return {"command": [sys.executable, "-S", "-c", LAUNCHER, program, *map(str, fds)], "pass_fds": fds}


def unix_listener(path):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen(128)
    return listener
