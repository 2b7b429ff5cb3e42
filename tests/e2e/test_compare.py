import gzip
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from rig import as_lines, senders, wait_for

METHODS = ["scan", "store", "exact", "md5", "bloom"]


@pytest.fixture
def scratch(host):
    folder = host.root / "scratch"
    folder.mkdir()
    host.env["TMPDIR"] = str(folder)
    yield folder
    assert not list(folder.iterdir())
    assert not host.state.exists()


def test_a_file_is_measured_five_ways(host, scratch):
    listed = senders(20_000)
    feed = host.write("feed.gz", gzip.compress(as_lines(listed + listed[:50]).encode()))
    rows = {row["backend"]: row for row in host.rows("compare", feed)}
    assert list(rows) == METHODS
    for name, row in rows.items():
        assert row["entries"] == len(listed)
        assert min(row["lookups_per_second"], row["present_lookups_per_second"], row["build_seconds"]) > 0
        assert row["projected_memory_bytes_per_billion"] == pytest.approx(row["memory_bytes"] * 1e9 / len(listed))
        assert row["confirmed_false_positive_rate"] == 0
        assert (0.005 < row["false_positive_rate"] < 0.012) if name == "bloom" else row["false_positive_rate"] == 0
    memory = {name: row["memory_bytes"] for name, row in rows.items()}
    assert memory["exact"] > memory["md5"] > 5 * memory["bloom"] > 5 * memory["store"] > memory["scan"]


def test_generated_addresses_give_a_table_and_a_plot(host, scratch):
    plot = host.root / "plot.svg"
    table = host.run("compare", "--generate", "5e3", "--fpr", "0.1", "--plot", plot).stdout.splitlines()
    assert table[0].startswith("5,000 entries") and "PROJECTED" in table[2]
    assert [line.split()[0] for line in table[3:]] == METHODS
    assert 5 < float(table[-1].split()[-2].rstrip("%")) < 12
    assert set(METHODS) <= set(ElementTree.parse(plot).getroot().itertext())


def test_ribbon_adds_its_row(host, scratch):
    rows = {row["backend"]: row for row in host.rows("compare", "--generate", "3e4", "--ribbon")}
    assert list(rows) == [*METHODS, "ribbon"]
    assert 0.008 < rows["ribbon"]["false_positive_rate"] < 0.012
    assert rows["ribbon"]["memory_bytes"] < 0.75 * rows["bloom"]["memory_bytes"]


def test_one_entry_is_enough_and_skipped_lines_are_shown(host, scratch):
    done = host.run("compare", "-", stdin="ann@example.com\nnot an address\n")
    assert done.stdout.startswith("1 entry,") and "stdin:2" in done.stderr


@pytest.mark.parametrize(("arguments", "stdin", "message"), [
    ([], "", "--generate N"),
    (["-", "--generate", "5"], "", "either"),
    (["--generate", "0"], "", "0 addresses"),
    (["--generate", "many"], "", "--generate"),
    (["--generate", "5", "--plot", "/nowhere/plot.svg"], "", "/nowhere"),
    (["/nowhere/feed"], "", "/nowhere/feed"),
    (["-"], "# nothing\n", "lists nothing"),
    (["-"], "0123456789abcdef0123456789abcdef\n", "stdin:1: this is a digest"),
])
def test_bad_input_is_explained(host, scratch, arguments, stdin, message):
    assert message in host.error("compare", *arguments, stdin=stdin)


def test_a_missing_temporary_folder_is_explained(host):
    host.env["TMPDIR"] = str(host.root / "missing")
    assert "set TMPDIR" in host.error("compare", "--generate", "5")


def test_an_interrupted_comparison_leaves_nothing(host, scratch):
    with host.spawn("compare", "-", stdin=subprocess.PIPE) as process:
        wait_for(lambda: list(scratch.glob("*/texts/tables")), "the scratch folder is in use")
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
