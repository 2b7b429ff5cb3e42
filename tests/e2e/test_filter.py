"""`bloomgate filter` train, apply, merge, info and study."""

import bz2
import gzip
import lzma
import os
import resource
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from rig import PROJECT, as_lines

FIXTURES = PROJECT / "tests" / "fixtures" / "filter"


def train(host, text, *flags, name="words"):
    host.run("filter", "train", host.write(name + ".txt", text), "-o", host.root / name, *flags)
    return host.root / name


def apply(host, *args, stdin=""):
    return host.run("filter", "apply", *args, stdin=stdin, status=(0, 1)).stdout


def numbered(prefix, count):
    return as_lines(f"{prefix}{number}" for number in range(count))


def test_records_come_out_unchanged_and_in_order(host):
    words = train(host, "bloom\n", "--fpr", 1e-9)
    records = [f"{n} \udcff\0 {'BLOOM' if n % 3 else 'blooms'}\r" for n in range(60_000)]
    records[7] = "x " * 2_000_000 + "BLOOM"
    assert apply(host, words, stdin=as_lines(records)) == as_lines(r for r in records if "BLOOM" in r)
    assert apply(host, words, "--invert", stdin=as_lines(records)) == as_lines(r for r in records if "BLOOM" not in r)


def test_files_are_unpacked_and_kept_apart(host):
    words = train(host, gzip.compress(b"bloom\n"))
    files = [host.write(f"in{n}", pack(b"no\nbloom %d" % n)) for n, pack in enumerate((bz2.compress, lzma.compress))]
    assert apply(host, words, *files, "-", stdin="bloom 2") == "bloom 0\nbloom 1\nbloom 2"
    assert "cut.gz" in host.error("filter", "apply", words, host.write("cut.gz", gzip.compress(b"x\n" * 99)[:-9]))


@pytest.mark.parametrize("tokens", ["words", "lines"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_keywords_as_windows_saves_them(host, encoding, tokens):
    keywords = "École\n" + numbered("w", 30_000)
    trained = train(host, keywords.replace("\n", "\r\n").encode(encoding), "--tokens", tokens)
    assert apply(host, trained, stdin="w\n" + keywords) == keywords


def test_records_in_utf16_or_with_stray_bytes_come_out_as_they_are(host):
    words = train(host, b"bloom caf\xe9\n")
    wide = host.write("wide", "a bloom\r\nother\r\n\u010a bloom".encode("utf-16"))
    with host.spawn("filter", "apply", words, wide, stdout=-1) as applying:
        assert applying.stdout.read() == "a bloom\r\n\u010a bloom".encode("utf-16")
    noisy = "\udcfe\udcfe bloom\0\ncaf\udce9\n"
    assert apply(host, words, stdin=noisy) == noisy


def test_exit_status_needs_no_state_or_configuration(host):
    host.config.write_text("not a configuration")
    words = train(host, "bloom\n")
    assert host.run("filter", "apply", words, stdin="moss\n", status=(1,)).stderr == ""
    assert host.run("filter", "apply", words, "--partial", "--field", "x", stdin="<a/>\n").stdout == ""
    assert not host.state.exists()


def test_a_pipe_is_answered_at_once_and_a_reader_may_leave(host):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with host.spawn("filter", "apply", train(host, "bloom\n"), bufsize=0, **pipes) as process:
        process.stdin.write(b"bloom\n")
        assert process.stdout.readline() == b"bloom\n"
        process.stdout.close()
        process.stdin.write(b"bloom\n")
        process.stdin.close()
        assert (process.wait(20), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_a_csv_header_is_passed_through_once(host):
    words = train(host, "bloom\n")
    first = host.write("first.csv", '\ufeffname,text\nbloom,no\nann,"a,\nbloom"\n')
    second = host.write("second.csv", "\ufeffname,text\nbob,Bloom\n")
    assert apply(host, words, first, second, "--field", "text") == '\ufeffname,text\nann,"a,\nbloom"\nbob,Bloom\n'
    assert apply(host, words, "--field", "<b>", "--format", "csv", stdin="<b>\nbloom\nno\n") == "<b>\nbloom\n"


@pytest.mark.parametrize("titles", ["sep=;\n", "Comments, May\n\n", "Comments;;\n;;\n"])
def test_titles_above_a_csv_header_are_passed_through(host, titles):
    kept = titles + "id;text;by\n1;bloom;ann\n"
    assert apply(host, train(host, "bloom\n"), "--field", "text", stdin=kept + "2;moss;bloom\n") == kept


@pytest.mark.parametrize("records", ['<row Text="a" />\n', '{"Text": "a"}\n', "Id,Text\n1,Body\n"])
def test_a_field_that_no_record_has(host, records):
    assert "'Body'" in host.error("filter", "apply", train(host, "a\n"), "--field", "Body", stdin=records)


def test_a_broken_record_is_named(host):
    records = host.write("records", '{"t": "a"}\n' * 30_000 + '{"t": \n{"t": "a"}\n')
    done = host.run("filter", "apply", train(host, "a\n"), records, "--field", "t")
    assert done.stdout.count("\n") == 30_001 and "records:30001:" in done.stderr


@pytest.mark.parametrize("count", [3000, 1_200_000])
def test_tokens_are_counted_alike_in_a_file_and_a_pipe(host, count):
    text = numbered("w", count) + numbered("W", 1000)
    from_file = train(host, text)
    [info] = host.rows("filter", "train", "-", "-o", host.root / "piped", stdin=text)
    assert (host.root / "piped").read_bytes() == from_file.read_bytes()
    assert count <= info["capacity"] <= 1.012 * count and info["count"] == pytest.approx(count, rel=0.02)
    assert info["expected_fpr"] < 1.2e-6 and 0.4 < info["fill"] < 0.55
    assert apply(host, from_file, "--invert", stdin=text) == ""


def test_training_past_the_count_warns_with_the_real_rate(host):
    arguments = ("filter", "train", "-", "-o", host.root / "full", "--count", 5000, "--fpr", 0.01)
    assert host.run(*arguments, stdin=numbered("w", 5000) * 3).stderr == ""
    warning = host.run(*arguments, stdin=numbered("w", 10_000)).stderr
    real = apply(host, host.root / "full", stdin=numbered("other", 50_000)).count("\n") / 50_000
    assert "10,000" in warning and float(warning.split("rate is ")[1].split()[0]) == pytest.approx(real, rel=0.1)


def test_keys_tell_tokens_apart(host):
    keys = host.run("filter", "train", "-", "--keys", stdin="one ONE two\n").stdout.split()
    assert len(keys) == 3 and keys[0] == keys[1] != keys[2]


def test_a_union_is_the_filter_of_the_whole(host):
    halves = [train(host, numbered(name, 500), "--count", 1000, name=name) for name in "ab"]
    whole = train(host, numbered("a", 500) + numbered("b", 500), "--count", 1000)
    assert host.run("filter", "merge", *halves, "-o", halves[0]).stderr == ""
    assert halves[0].read_bytes() == whole.read_bytes()
    more = train(host, numbered("c", 900), "--count", 1000, name="c")
    assert "larger --count" in host.run("filter", "merge", whole, more, "-o", os.devnull).stderr


@pytest.mark.parametrize(("flags", "reason"), [(("--count", 9000), "shape"), (("--tokens", "lines"), "--tokens")])
def test_unlike_filters_are_not_merged(host, flags, reason):
    one, other = train(host, "a\n", name="one"), train(host, "a\n", *flags, name="other")
    assert reason in host.error("filter", "merge", one, other, "-o", host.root / "union")
    assert not (host.root / "union").exists()


@pytest.mark.parametrize(("flags", "reason"), [
    *((("--fpr", rate), "--fpr") for rate in ("0", "1", "-0.5", "nan", "1e-30")),
    (("--count", "0"), "--count"),
    (("--count", "1e15"), "memory"),
    (("--tokens", "letters"), "words, addresses or lines"),
    (("missing.txt",), "missing.txt"),
    (("-o", "another"), "--output is given twice"),
])
def test_bad_input_leaves_the_old_filter(host, flags, reason):
    old = train(host, "a\n")
    before = old.read_bytes()
    assert reason in host.error("filter", "train", "-", "-o", old, *flags, stdin="b\n")
    assert old.read_bytes() == before


def test_a_missing_folder_is_named(host):
    assert "/missing/folder" in host.error("filter", "train", "-", "-o", "/missing/folder/x", stdin="b\n")


def test_a_failed_write_leaves_the_old_filter(host):
    old = train(host, "a\n")
    before, names = old.read_bytes(), sorted(host.root.iterdir())
    message = host.error("filter", "train", "-", "-o", old, "--count", 1e6,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert str(old) in message and old.read_bytes() == before and sorted(host.root.iterdir()) == names


@pytest.mark.parametrize(("name", "kept", "dropped"), [
    ("words-v1.filter", "BLOOM\nstrasse\n東京\nSupercalifragilistic\n", "moss\n"),
    ("addresses-v1.filter", "<Ann@spam.example>\nbob@gmail.com\ncy@xn--bcher-kva.example\n", "jo@spam.example\n"),
    ("lines-v1.filter", "One whole line\r\n", "one whole line\n"),
    ("seen-v1.filter.gz", "https://a.example/\nhttps://b.example/\r\n", "https://b.example/\n"),
])
def test_filters_of_version_1_still_answer(host, name, kept, dropped):
    assert apply(host, FIXTURES / name, stdin=dropped + kept) == kept
    assert "expected rate" in host.run("filter", "info", FIXTURES / name).stdout


def test_study(host):
    records = as_lines(f'<row Id="k1" Text="k{n * 10} other{n}" />' for n in range(5000))
    arguments = ("filter", "study", host.write("keywords", numbered("k", 2000)), "-", "--field", "Text")
    rows = host.rows(*arguments, "--plot", host.root / "plot.svg", stdin=records)
    assert [row["fpr"] for row in rows] == [float(f"1e-{n}") for n in range(1, 8)]
    assert rows[0]["records"] > 900 and rows[-1]["records"] == 200
    for row in rows:
        assert row["records"] >= row["exact_records"] == 200
        assert (row["ratio"], row["accuracy"]) == pytest.approx((row["records"] / 200, 200 / row["records"]))
        assert row["records_per_second"] * row["seconds"] == pytest.approx(5000)
    assert "exact count" in ElementTree.parse(host.root / "plot.svg").getroot().itertext()
    assert host.run(*arguments, stdin=records).stdout.count("|\n") == 9


def test_study_with_no_true_match(host):
    rows = host.rows("filter", "study", host.write("keywords", numbered("k", 2000)), "-", stdin=numbered("x", 500))
    assert (rows[0]["ratio"], rows[0]["accuracy"], rows[-1]["ratio"], rows[-1]["accuracy"]) == (None, 0, 1, 1)
