"""why, audit, report and erase, on verdicts that the daemon gave."""

import re
import shlex

from rig import wait_for
from web_client import Api

ANN, BOB = "ann@spam.example", "bob@example.org"


def send(host, sender, recipient=BOB, *flags):
    """Returns the verdict's reference."""
    host.run("try", "--from", sender, "--to", recipient, *flags, status=(0, 1))
    return host.rows("audit", "-n", 1)[0]["reference"]


def follow_advice(host, subject, *flags):
    command = shlex.split(host.run("why", *flags, "--", subject).stdout.splitlines()[-1])
    assert command[0] == "bloomgate"
    host.run(*command[1:])


def test_a_complaint_is_answered_from_the_bounce(host):
    host.run("add", "local", "spam.example", "--reason", "ticket 7", "--expires", "1d")
    host.start()
    reference = send(host, "Ann+x@Spam.example", BOB, "--client", "192.0.2.99")
    text = host.run("why", f"550 5.7.1 Sender is blocked (ref {reference.lower()})").stdout
    for fact in (reference, "Ann+x@Spam.example", BOB, "192.0.2.99", "ticket 7", "Until", "forget local spam.example"):
        assert fact in text
    follow_advice(host, reference)
    assert [host.rows("check", ANN, *flags)[0]["action"] for flags in (("--for", BOB), ())] == ["accept", "reject"]
    host.run("forget", "local", "spam.example")
    host.stop()
    answer = host.rows("why", reference)[0]
    assert (answer["record"]["action"], answer["action"]) == ("reject", "accept")
    assert answer["record"]["listing"]["reason"] == "ticket 7"
    assert [row["verb"] for row in answer["lists"][0]["history"]] == ["except", "forget", "add"]
    line = f"event=verdict ref={reference} action=reject list=local entry=spam.example"
    wait_for(lambda: line in host.log.read_text(), "the verdict is logged")


def test_the_last_line_undoes_what_decides(host):
    odd = "-o'neil&$x@spam.example"
    host.load("spam", f"{odd}\n{ANN}\nwide.example\n")
    host.run("remove", "spam", ANN)
    host.run("except", "spam", "eve@wide.example")
    host.run("add", "allow", "boss@wide.example")
    subjects = (odd, ANN, "eve@wide.example", "boss@wide.example")
    assert host.actions(*subjects) == ["reject", "accept", "accept", "allow"]
    for subject in subjects:
        follow_advice(host, subject)
    assert host.actions(*subjects) == ["accept", "reject", "reject", "reject"]
    assert f"--dir {host.state}" in host.run("why", "mx.wide.example", "--dir", host.state).stdout
    follow_advice(host, "mx.wide.example")
    assert host.actions("x@mx.wide.example") == ["accept"]


def test_why_names_the_load(host):
    host.run("load", "spam", host.write("whole", "".join(f"user{i}@spam.example\n" for i in range(20000))))
    host.run("load", "spam", host.write("more", ANN), "--append")
    host.start()
    reference = send(host, ANN)

    def sources(row):
        return [load["source"].rpartition("/")[2] for load in row["loads"]]

    assert sources(host.rows("why", "user7@spam.example")[0]["lists"][0]) == ["whole"]
    assert sources(host.rows("why", ANN)[0]["lists"][0]) == ["more"]
    host.run("load", "spam", host.write("new", ANN), "--force")
    answer = host.rows("why", reference)[0]
    assert (sources(answer["record"]), sources(answer["lists"][0])) == (["whole", "more"], ["new"])
    host.run("rollback", "spam")
    assert sources(host.rows("why", ANN)[0]["lists"][0]) == ["more"]


def test_why_answers_where_nothing_matches(host):
    host.run("add", "local", ANN, "--expires", "0.001s")
    wait_for(lambda: host.actions(ANN) == ["accept"], "the listing expires")
    assert "has expired" in host.run("why", ANN).stdout
    assert "no list matches" in host.run("why", BOB, status=(1,)).stdout
    assert "not by this host" in host.run("why", "1JTQ4W8M2KD-2F3KQ1Z", status=(1,)).stdout


def test_audit_and_report_tell_the_roles_apart(host):
    host.configure("shadow = yes\n[list phish]\ncheck = headers\naction = tag\n[list gone]\ncheck = recipient")
    host.run("add", "local", "spam.example")
    host.run("add", "phish", "eve@bank.example")
    host.run("add", "gone", "left@example.org")
    host.start()
    first = send(host, "ann+1@spam.example")
    second = send(host, "ANN+2@spam.example")
    header = send(host, "list@good.example", BOB, "--header", "From: Bank <Eve@bank.example>")
    suppressed = send(host, "list@good.example", "left@example.org")

    def found(*flags):
        return [row["reference"] for row in host.rows("audit", *flags)]

    assert found("--sender", ANN) == found("--sender", "spam.example") == found("--list", "local") == [second, first]
    assert found("--sender", "eve@bank.example") == [header]
    assert found("--recipient", "Left@example.org", "--since", "1h") == [suppressed]
    assert found("--until", host.rows("audit")[0]["time"], "-n", 1) == [suppressed]
    assert host.run("audit", "--until", "1h", status=(1,)).stdout == ""
    assert "phish" in host.error("audit", "--list", "phihs")
    assert "--since" in host.error("report", "--since", "lately")
    assert host.rows("why", "left@example.org")[0]["as"]["recipient"]["list"] == "gone"

    summary = host.rows("report")[0]
    assert [summary[key] for key in ("verdicts", "refused", "would_refuse")] == [4, 0, 3]
    assert summary["senders"] == [{"sender": ANN, "count": 2}, {"sender": "eve@bank.example", "count": 1}]
    assert summary["recipients"] == [{"recipient": "left@example.org", "count": 1}]
    text = host.run("report", env={**host.env, "LC_ALL": "C"}).stdout
    assert re.search(r"2 +50.0% +local +would reject", text) and re.search(r"\d{4}-\d\d-\d\d +##", text)


def test_erase_leaves_no_file_with_any_spelling(host):
    host.run("add", "local", "spam.example")
    host.start()
    kept = send(host, ANN)
    send(host, "Private.Person+x@Spam.example")
    host.run("store", "compact")
    send(host, "SRS0=h=TT=spam.example=private.person@relay.example")
    erased = send(host, ANN, "PRIVATE.PERSON@spam.example")
    assert "not an address" in host.error("erase", "@spam.example")
    assert host.rows("erase", "private.person@spam.example")[0]["erased"] == 3
    host.kill()
    assert [path for path, content in host.files().items() if b"private.person" in content.lower()] == []
    assert [row["reference"] for row in host.rows("audit")] == [kept]
    assert "erased" in host.run("why", erased, status=(1,)).stdout
    host.run("add", "local", ANN)
    assert "still names" in host.run("erase", ANN).stderr
    host.run("erase", ANN, status=(1,))
    assert host.actions(ANN) == ["reject"]


def test_the_daemon_keeps_the_trail_within_max_size(host):
    host.configure("[audit]\nmax-size = 40K")
    host.run("add", "local", "spam.example")
    host.start()
    references = [send(host, f"{'x' * 1000}{i}@spam.example") for i in range(20)]
    wait_for(lambda: "oldest records were dropped" in host.log.read_text(), "the trail is shrunk")
    left = [row["reference"] for row in host.rows("audit")]
    assert 0 < len(left) < 20 and left == references[::-1][: len(left)]


def test_the_configuration_takes_the_formats_that_load_names(host):
    names = re.search(
        "--format takes one of: (.*)", host.error("load", "spam", host.write("feed", ANN), "--format", "xls")
    )[1]
    for name in names.split():
        host.configure(f"[list spam]\nformat = {name}")
        host.run("config", "check")


def test_a_login_is_erased_but_is_no_top_sender(host):
    host.configure("[list barred]\ncheck = login")
    host.run("add", "barred", "*@corp.example")
    host.start()
    host.run("try", "--from", ANN, "--to", BOB, "--auth", "Carl@corp.example", status=(0, 1))
    said = host.run("report").stdout
    assert ANN in said and "carl@corp.example" not in said.split("Top logins")[0].lower()
    assert host.rows("erase", "carl@corp.example")[0]["erased"] == 1


def test_erase_and_audit_follow_the_delimiter_but_a_token_does_not(host):
    api = Api(host, "recipient-delimiter = -")
    host.run("add", "local", "spam.example")
    for recipient in ("bob-news@example.org", "bob+x@example.org", "bobby@example.org"):
        send(host, "ann-marie@spam.example", recipient)
    assert len(host.rows("audit", "--recipient", BOB)) == 2
    for scope in (BOB, "example.org"):
        token = api.token(scope, "--for", scope)
        assert [row["recipient"] for row in api.items(token, "/v1/audit", recipient=BOB)] == ["bob+x@example.org"]
    host.run("erase", ANN, status=(1,))
    assert host.rows("erase", BOB)[0]["erased"] == 2
    assert [row["recipient"] for row in host.rows("audit")] == ["bobby@example.org"]


def test_erase_names_what_still_has_the_address(host):
    host.configure(f"exempt-recipients = {BOB}")
    host.run("add", "local", "spam.example", "--reason", f"asked by {BOB}")
    host.load("spam", "bob+news@example.org\n")
    host.run("token", "create", "his", "--for", BOB)
    (host.state / "damaged-20260503T120000Z").mkdir()
    lasting = ["damaged-20260503T120000Z", "token his", "configuration"]
    said = host.run("erase", BOB, status=(1,)).stderr
    assert all(place in said for place in [*lasting, "list local", "feed of the list spam", "log of changes"])
    host.run("drop", "spam")
    said = host.run("erase", BOB, "--listings").stderr.splitlines()
    assert all(place in line for place, line in zip(lasting, said, strict=True))
    host.run("token", "revoke", "his")
    host.run("erase", BOB, "--listings", status=(1,))
    assert [path for path, content in host.files().items() if BOB.encode() in content] == []


def test_the_trail_is_filtered_and_counted(host):
    api = Api(host, "[list marked]\naction = tag\n[list barred]\ncheck = login\n[list trial]\nshadow = yes")
    for name, entry in (
        ("local", "spam.example"),
        ("marked", "news.example"),
        ("barred", "carl"),
        ("trial", "t.example"),
    ):
        host.run("add", name, entry)
    refused = send(host, ANN, BOB, "--client", "192.0.2.99", "--client-name", "MX.Spam.example")
    marked = send(host, "daily@news.example", "eve@example.org", "--client", "2001:db8::7")
    barred = send(host, "carl@example.org", BOB, "--client", "198.51.100.1", "--auth", "Carl")
    trial = send(host, "x@t.example", BOB, "--client", "198.51.100.11")
    desk, bob = api.token("desk"), api.token("bob", "--for", BOB)
    for filters, found in (
        ({"action": "tag"}, [marked]),
        ({"action": "discard"}, []),
        ({"action": "reject,tag", "shadow": 0}, [barred, marked, refused]),
        ({"shadow": 1}, [trial]),
        ({"client": "198.51.100.1", "partial": 1}, [barred]),
        ({"client": "192.0.2.0/24"}, [refused]),
        ({"client": "2001:DB8:0::7"}, [marked]),
        ({"client": "spam.example"}, [refused]),
        ({"client": "am.example"}, []),
        ({"login": "carl"}, [barred]),
        ({"login": "car"}, []),
        ({"sender": "DAIL", "partial": 1}, [marked]),
        ({"sender": "ann@spa", "partial": 1}, [refused]),
        ({"sender": "nn@spam.example", "partial": 1}, []),
        ({"recipient": "ev", "partial": 1}, [marked]),
    ):
        for token, own in ((desk, found), (bob, [reference for reference in found if reference != marked])):
            assert [row["reference"] for row in api.items(token, "/v1/audit", **filters)] == own, filters
            assert api.get(token, "/v1/audit/count", **filters) == {"count": len(own), "exact": True}
    rows = host.rows("audit", "--client", "198.51.100.0/24", "--login", "car", "--partial", "--action", "reject")
    assert [row["reference"] for row in rows] == [barred]
    assert "give reject" in host.error("audit", "--action", "refused")
    assert "no IP address" in host.error("audit", "--client", "192.0.2")
