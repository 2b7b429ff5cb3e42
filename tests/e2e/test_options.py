"""No option is dropped, and no scope is widened."""

import subprocess

from rig import BUILD

ANN = "ann@spam.example"


def scopes(host):
    return sorted((row["entry"], row["for"]) for row in host.rows("show", "local", "--by-hand"))


def test_a_change_is_made_for_each_scope(host):
    both = ("--for", "a.example", "--for", "bob@b.example")
    host.run("add", "local", ANN, "-", *both, stdin="one.example\n")
    assert scopes(host) == [(entry, scope) for entry in (ANN, "one.example") for scope in both[1::2]]
    host.run("forget", "local", ANN, *both)
    assert {entry for entry, _ in scopes(host)} == {"one.example"}
    host.run("undo")
    assert len(scopes(host)) == 4
    for bad in ("", "bob"):
        assert "no mailbox" in host.error("add", "local", "two.example", "--for", bad, *both)
    assert len(scopes(host)) == 4


def test_any_other_second_value_is_refused(host):
    for command in (
        ["add", "local", ANN, "--reason", "a", "--reason=b"],
        ["check", ANN, "--for", "a.example", "--for", "b.example"],
        ["token", "create", "desk", "--for", "a.example", "--for", "b.example"],
        ["-d", host.state, "lists", "--dir", host.root],
    ):
        assert "given twice" in host.error(*command)
    host.run("--json", "add", "local", ANN, "--json", "--reason", "a", "--reason", "a")
    milter = subprocess.run([BUILD / "bloomgate-milter", "-c", "a", "-c", "b"], capture_output=True, check=False)
    assert milter.returncode == 2 and b"given twice" in milter.stderr


def test_only_a_question_can_have_a_tagged_scope(host):
    tagged = ("--for", "bounce+shop@example.org")
    for command in (
        ["add", "local", ANN, *tagged],
        ["except", "local", ANN, "--for", "example.net", *tagged],
        ["add", "local", "--for-column", "to", host.write("table", f"to,sender\n{tagged[1]},{ANN}\n")],
        ["token", "create", "desk", *tagged],
        ["forget-scope", tagged[1]],
    ):
        assert "give bounce@example.org" in host.error(*command)
    host.run("add", "local", ANN, "--for", "bounce@example.org")
    assert len(host.rows("show", "local", *tagged)) == len(host.rows("changes", *tagged)) == 1
    assert host.rows("check", ANN, *tagged)[0]["action"] == "reject"
