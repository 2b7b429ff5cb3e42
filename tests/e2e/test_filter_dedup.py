"""`bloomgate filter dedup`."""

import contextlib
import gzip
import signal
import subprocess

import pytest
from rig import PROJECT, as_lines, wait_for


def dedup(host, text, *flags):
    return host.run("filter", "dedup", "--state", host.root / "seen", *flags, stdin=text).stdout


@contextlib.contextmanager
def running(host, *flags):
    """A dedup that has printed `first`, and is in the middle of reading another line."""
    command = ("filter", "dedup", "--state", host.root / "seen", *flags)
    with host.spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdin.write(b"first\nfirst\nhalf")
            assert process.stdout.readline() == b"first\n"
            yield process
        finally:
            process.kill()


def test_lines_are_compared_byte_for_byte(host):
    text = "a\n\nA\na\r\n\udcff\0\n\na\n\udcff\0\nlast\nlast"
    assert host.run("filter", "dedup", stdin=text).stdout == "a\n\nA\na\r\n\udcff\0\nlast\n"


def test_the_rate_holds_as_it_grows(host):
    assert 0 < 1_500_000 - dedup(host, as_lines(map(str, range(1_500_000))), "--fpr", 0.01).count("\n") < 15_000
    [info] = host.rows("filter", "info", host.root / "seen")
    strangers = as_lines(f"x{number}" for number in range(200_000))
    real = host.run("filter", "apply", host.root / "seen", stdin=strangers).stdout.count("\n") / 200_000
    assert info["layers"] == 3 and real == pytest.approx(info["expected_fpr"], rel=0.2) and real < 0.01
    assert dedup(host, as_lines(map(str, range(0, 1_500_000, 7)))) == ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_the_state_survives_a_signal(host, number):
    # A test runner in the background would hand down that it ignores some.
    before = signal.signal(number, signal.SIG_DFL)
    with running(host) as process:
        signal.signal(number, before)
        process.send_signal(number)
        assert (process.wait(20), process.stdout.read()) == (0, b"")
    assert dedup(host, "first\nhalf\n") == "half\n"


def test_a_crash_loses_only_the_interval(host):
    with running(host, "--save-every", "0.3s"):
        wait_for(lambda: host.rows("filter", "info", host.root / "seen")[0]["count"], "the state is saved")
    assert dedup(host, "first\nsecond\n") == "second\n"


def test_one_state_has_one_user(host):
    with running(host):
        assert "in use" in host.error("filter", "dedup", "--state", host.root / "seen")


def test_a_line_that_was_not_written_is_not_remembered(host):
    with open("/dev/full", "wb") as full, host.write("lines", "a\n").open() as lines:
        assert host.spawn("filter", "dedup", "--state", host.root / "seen", stdin=lines, stdout=full).wait(20) == 2
    assert dedup(host, "a\n") == "a\n"


def test_a_state_that_does_not_fit_is_left_alone(host):
    dedup(host, "a\n", "--fpr", 0.01)
    host.run("filter", "train", "-", "-o", host.root / "trained", stdin="a\n")
    damaged = host.write("damaged", (host.root / "seen").read_bytes()[:-1])
    for path, reason in ((host.root / "seen", "0.01"), (host.root / "trained", "train"), (damaged, "damaged")):
        before = path.read_bytes()
        assert reason in host.error("filter", "dedup", "--state", path, "--fpr", 1e-6, stdin="b\n")
        assert path.read_bytes() == before
    assert "cannot be merged" in host.error("filter", "merge", *[host.root / "seen"] * 2, "-o", host.root / "union")


def test_a_state_of_version_1_goes_on(host):
    host.write("seen", gzip.decompress((PROJECT / "tests/fixtures/filter/seen-v1.filter.gz").read_bytes()))
    assert dedup(host, "https://a.example/\nhttps://c.example/\n") == "https://c.example/\n"
    assert dedup(host, "https://c.example/\nhttps://b.example/\r\n") == ""


def test_help_says_what_a_false_positive_costs(host):
    assert "false positive drops a line" in " ".join(host.run("filter", "dedup", "--help").stdout.split())
