"""A daemon that dies after any sync of a request leaves the command to carry it out once."""

import itertools
import shutil

import pytest
from test_event_loop import make

SENDERS = [f"a@{name}.example" for name in ("one", "two", "three", "four")]
CASES = {
    "an undo of listings": [["undo"]],
    "an undo of a load": [["load", "spam", "three"], ["undo"]],
    "a rollback": [["load", "spam", "three"], ["rollback", "spam"]],
    "a load": [["load", "spam", "three"]],
    "a drop": [["drop", "spam"]],
    "forget-scope": [["forget-scope", "example.org"]],
}


def outcome(host):
    changes = [(row["command"], row["list"], row["entries"], row["undid"]) for row in host.rows("changes")]
    return changes, host.actions(*SENDERS), len(host.rows("token", "list"))


@pytest.mark.parametrize("case", CASES)
def test_a_daemon_that_dies(host, case):
    *earlier, command = CASES[case]
    fuse, saved = host.root / "fuse", host.root / "saved"
    dying = {**host.env, "LD_PRELOAD": str(make("die_after_sync.so")), "FUSE": str(fuse)}
    host.load("spam", "one.example\n")
    host.load("spam", "two.example\n")
    host.run("token", "create", "bob", "--for", "bob@example.org")
    host.run("add", "local", "one.example", "--for", "bob@example.org")
    host.run("add", "local", "four.example")
    host.write("three", "three.example\n")
    for words in earlier:
        host.run(*words, cwd=host.root)
    shutil.copytree(host.state, saved)
    before, said = outcome(host), host.run(*command, cwd=host.root).stdout
    once = outcome(host)
    for syncs in itertools.count(1):
        shutil.rmtree(host.state)
        shutil.copytree(saved, host.state)
        host.start(env=dying)
        fuse.write_bytes(b"x" * syncs)
        done = host.run(*command, cwd=host.root, status=(0, 2))
        died = not fuse.read_bytes()
        host.kill()
        fuse.unlink()
        # A load whose run was taken but not yet published has nothing left to send.
        if done.returncode:
            assert command[0] == "load" and outcome(host) == before
        else:
            assert outcome(host) == once and (done.stdout == said or command[0] == "load")
        if not died:
            break
    assert syncs > 1
