"""The options and the scopes of a change: none is dropped, and none is widened."""

import subprocess

from rig import BUILD, as_lines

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


def test_other_programs_tables_of_users(host):
    table = as_lines(
        [
            "user,sender,name",
            "bob@example.org,@.one.example,Trusted Sender",
            f'@.,"Lee, Ann <{ANN}>; *@two.example",allow',
            '*@example.net,"a@three.example b.example\nc.example",Desk',
        ]
    )
    options = ("add", "local", "--for-column", "user", "--column", "sender", "-")
    host.run(*options, stdin=table)
    assert dict(scopes(host)) == {
        "one.example": "bob@example.org",
        **dict.fromkeys((ANN, "@two.example")),
        **dict.fromkeys(("a@three.example", "b.example", "c.example"), "example.net"),
    }
    for row in ("bob@example.org,ann@ four.example", "bob@example.org,Ann Lee ann@four.example", "bob@example.org,@."):
        assert "line 2" in host.error(*options, stdin=f"user,sender\n{row}\n")
    for column, first, second in (("x", "yes", "no"), ("type", "email-src", "email-dst"), ("score", "5", "-5")):
        table = f"user,sender,{column}\nexample.org,five.example,{first}\nexample.org,six.example,{second}\n"
        assert "--all-rows" in host.error(*options, stdin=table)
    assert len(scopes(host)) == 6
    assert "added 2" in host.run(*options, "--all-rows", stdin=table).stdout
