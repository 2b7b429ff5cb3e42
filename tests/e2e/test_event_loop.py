"""What a slow disk, or another build of libmilter, does to the daemon."""

import subprocess

import pytest
from rig import BUILD, PROJECT, as_lines, senders

ANN = "ann@spam.example"


def make(target):
    subprocess.run(["make", "-s", "-C", PROJECT, f"build/{target}"], check=True)
    return BUILD / target


def test_a_client_that_waits_for_the_disk_holds_up_no_other(host):
    listed = senders(200_000)
    host.configure(f"[control]\nsocketmap = unix:{host.root}/map\n[family feeds]\ncache = 1K")
    host.load("spam", as_lines(listed))
    host.start(env={**host.env, "LD_PRELOAD": str(make("slow_disk.so"))})
    with host.connect(host.root / "map") as slow, host.connect(host.root / "map") as other:
        slow.sendall("".join(f"{len(sender) + 7}:sender {sender}," for sender in listed[:1500]).encode())
        answered = slow.recv(1 << 20)
        other.sendall(b"20:sender bob@a.example,")
        assert other.recv(100) == b"9:NOTFOUND ,"
        assert host.ask("status")[0]["lookups"] < 1000
        assert b"OK 550" in answered
    host.stop()


@pytest.mark.parametrize("program", ["bloomgate-milter", "bloomgate-milter-static"])
def test_either_kind_of_libmilter_gives_the_verdicts(host, program):
    host.run("add", "local", ANN)
    host.start([make(program)])
    host.run("reload")
    outcomes = [host.rows("try", "--from", sender, "--to", "bob@example.org")[-1] for sender in (ANN, "a@b.example")]
    assert outcomes == [{"outcome": "refused"}, {"outcome": "delivered"}]
    host.stop()
