"""What holds on every host besides listings: tokens, pauses, drops, erasures and settings."""

import json
import shutil

import test_fleet
from mail_client import send
from rig import PROJECT, wait_for
from test_fleet import ANN, STREAM, all_reach, fleet, settle

server, join = test_fleet.server, test_fleet.join
BOB, EVE, JOE = "bob@spam.example", "eve@spam.example", "joe@spam.example"


def takes(host, token):
    return host.api.request(token, "GET", "/v1/token")[0] == 200


def names(host):
    return [row["name"] for row in host.rows("token", "list")]


def paused(host, name):
    return [row["shadow"] for row in host.rows("lists") if row["list"] == name] == [True]


def test_old_tokens_of_one_name_all_travel_and_all_end(server, join, new_host):
    hosts = [new_host() for _ in range(3)]
    tokens = [host.rows("token", "create", "desk", "--write")[0]["token"] for host in hosts]
    first, second = join("mx0", host=hosts[0]), join("mx1", host=hosts[1])
    wait_for(lambda: names(first) == names(second) == ["desk"] * 2, "both have both")
    assert takes(first, tokens[1]) and takes(second, tokens[0]) and tokens[0].encode() not in server.dump()
    second.run("token", "revoke", "desk")
    fresh = second.api.token("desk", "--for", "example.org")
    third = join("mx2", host=hosts[2])
    expected = second.rows("token", "list")
    wait_for(lambda: first.rows("token", "list") == third.rows("token", "list") == expected, "only the new one is left")
    assert [takes(third, token) for token in (tokens[2], fresh)] == [False, True]
    first.run("forget-scope", "example.org", status=(0, 1))
    wait_for(lambda: not names(third), "the customer's token ends")


def test_a_token_has_the_same_rights_on_every_host(join):
    first, second = join("mx0"), join("mx1")
    tokens = [first.api.token(flag[2:7], flag) for flag in ("--expires=1h", "--write", "--admin")]
    wait_for(lambda: second.rows("token", "list") == first.rows("token", "list"), "the tokens arrive")
    wide, plain = json.dumps({"query": "gmail.com", "allow_wide": True}), json.dumps({"query": ANN})
    assert [second.api.request(token, "POST", "/v1/block", wide)[0] for token in tokens] == [403, 403, 200]
    assert [second.api.request(token, "POST", "/v1/block", plain)[0] for token in tokens] == [403, 200, 200]


def test_a_restored_host_does_not_bring_a_token_back(server, join, new_host):
    first, restored = join("mx0"), new_host()
    token = first.api.token("desk")
    first.run("store", "backup", first.root / "backup")
    first.run("token", "revoke", "desk")
    restored.run("store", "restore", first.root / "backup")
    server.call("FLUSHALL")
    join("mx1", host=restored)
    wait_for(lambda: not names(restored), "the token ends")
    assert not takes(first, token)


def test_a_pause_for_all_reaches_a_new_host_and_can_be_undone(join):
    first = join("mx0")
    first.run("add", "local", ANN)
    first.run("pause", "local", "--fleet", "--reason", "too eager")
    late = join("late")
    wait_for(lambda: late.rows("show", "local", "--by-hand"), "the listing arrives")
    assert paused(late, "local")
    [change] = [row for row in late.rows("changes") if row["command"] == "pause"]
    assert (change["host"], change["reason"]) == ("mx0", "too eager")
    first.run("undo")
    wait_for(lambda: not paused(late, "local"), "the pause ends")


def test_a_delayed_resume_spares_a_later_pause_of_one_host(join):
    first, away = join("mx0"), join("mx1")
    for name in ("local", "other"):
        first.run("add", name, "--create", ANN)
    wait_for(lambda: away.run("show", "other", status=(0, 1, 2)).stdout, "the lists arrive")
    away.stop()
    away.run("pause", "other")
    first.run("resume", "local", "--fleet")
    first.run("resume", "other", "--fleet")
    away.run("pause", "local")
    away.start()
    wait_for(lambda: not paused(away, "other"), "the earlier pause ends")
    assert paused(away, "local")
    first.run("resume", "local", "--fleet")
    wait_for(lambda: not paused(away, "local"), "a later resume holds")


def test_a_drop_for_all_spares_what_came_later(join):
    first, away = join("mx0"), join("mx1")
    first.run("add", "oops", "--create", ANN)
    all_reach([away], "reject", ANN)
    away.load("oops", f"{EVE}\n")
    away.stop()
    first.run("drop", "oops", "--force", "--fleet")
    away.run("add", "oops", BOB)
    away.start()
    hosts = [first, away, join("late")]
    all_reach(hosts, "reject", BOB)
    all_reach(hosts, "accept", ANN, EVE)


def test_a_drop_for_all_only_empties_a_list_that_a_trigger_needs(join, new_host):
    first, second = join("mx0"), new_host()
    second.load("oops", f"{EVE}\n")
    join("mx1", "[trigger again]\non = list:oops\nkey = sender\ncount = 2/1h\nadd = local\nexpires = 1h\n", host=second)
    first.load("oops", f"{EVE}\n")
    first.run("drop", "oops", "--fleet")
    all_reach([second], "accept", EVE)
    second.stop()
    second.start()


def test_a_list_leaves_the_server_once_every_host_has_dropped_it(server, join):
    hosts = [join("mx0"), join("mx1")]
    hosts[0].run("add", "oops", "--create", ANN)
    hosts[0].run("add", "local", BOB)
    all_reach(hosts, "reject", ANN, BOB)
    hosts[0].run("drop", "oops", "--force")
    wait_for(lambda: b'"dropped":{"oops"' in server.dump(), "the drop is told")
    assert hosts[1].actions(ANN) == ["reject"]
    hosts[1].run("drop", "oops", "--force")
    wait_for(lambda: ANN.encode() not in server.dump(), "the listing leaves the server")
    late = join("late")
    all_reach([late], "reject", BOB)
    assert late.actions(ANN) == ["accept"]


def test_an_erasure_reaches_every_trail_and_every_reason(server, join):
    first, away = join("mx0"), join("mx1")
    first.run("add", "local", "spam.example", "--reason", f"told by '{ANN.upper()}', today")
    first.run("pause", "local", "--fleet", "--reason", f"for={ANN}")
    wait_for(lambda: paused(away, "local"), "the pause arrives")
    for sender in (ANN, "SRS0=x1=TT=spam.example=ann@relay.example", "ann+tag@spam.example", BOB):
        send(away, sender)
    assert len(away.rows("audit")) == 4
    away.stop()
    away.run("add", "local", "other.example", "--reason", f"<{ANN}>")
    first.run("erase", ANN, "--listings")
    away.start()
    send(away, ANN, to="later@example.org")
    wait_for(lambda: len(away.rows("audit")) == 2, "the earlier records go")
    assert [(row["sender"], row["recipient"] == "later@example.org") for row in away.rows("audit")] == [
        (ANN, True),
        (BOB, False),
    ]
    wait_for(lambda: len(first.rows("show", "local", "--by-hand")) == 2, "the other listing arrives")
    wait_for(lambda: ANN.encode() not in server.dump().lower(), "the address leaves the server")
    late = join("late")
    wait_for(lambda: len(late.rows("show", "local", "--by-hand")) == 2, "the listings arrive")
    assert [row["reason"] for row in late.rows("show", "local", "--by-hand")] == ["<***>", "told by '***', today"]
    assert paused(late, "local") and ANN not in late.run("changes").stdout


def test_settings_that_differ_are_named_on_every_host(server, join):
    same = "[list same]\nexempt = {}\n[list usual]\naction = reject\n"
    first = join(
        "mx0",
        same.format("trusted, 192.0.2.0/24, 198.51.100.0/24")
        + "[list spam]\ncheck = recipient\n[list table]\nby-name = yes",
    )
    second = join("mx1", same.format("198.51.100.0/24, 192.0.2.0/24, trusted").replace("usual", "spam"))
    first.run("add", "spam", ANN)
    wait_for(lambda: fleet(second)["unenforced"] and len(first.rows("fleet", "status")) == 2, "the change arrives")
    assert "check = recipient" in second.run("fleet", "status").stderr
    for host in (first, second):
        assert [row["differing_settings"] for row in host.rows("fleet", "status")] == [["spam", "table"]] * 2
        doctor = host.run("doctor", "--sendmail", host.write("sendmail.cf", ""), status=(2,)).stdout
        assert "the settings of the list spam differ" in doctor


def test_a_change_that_is_said_again_wins(join):
    first, second = join("mx0", cable=True), join("mx1")
    first.run("add", "local", ANN, BOB, JOE)
    all_reach([second], "reject", ANN, BOB, JOE)
    first.cable.cut()
    first.run("forget", "local", ANN, JOE)
    settle([second])
    logged = second.rows("changes")
    assert not second.ask(f"add local {ANN}")[0]["entries"][0]["changed"] and second.rows("changes") == logged
    assert not second.rows("block", JOE)[0]["changes"]
    first.stop()
    second.run("forget", "local", BOB)
    assert "unchanged" not in first.run("add", "local", BOB).stdout
    first.cable.mend()
    first.start()
    first.run("add", "local", EVE)
    all_reach([first, second], "reject", ANN, BOB, EVE, JOE)


def test_bad_shared_records_are_skipped(server, join):
    host = join("mx0")
    settle([host])
    good = {"format": 1, "key": "token/" + "ab" * 32, "clock": 1, "host": "1" * 16, "at": 1, "name": "desk", "for": ""}
    flaws = [
        {"format": 2},
        {"key": "new/kind"},
        {"key": "drop/../x"},
        {"name": "a b"},
        {"for": "no scope"},
        {"admin": True},
        {"clock": -1},
    ]
    for text in ("{", *(json.dumps(good | flaw) for flaw in flaws), json.dumps(good)):
        server.call("XADD", STREAM, "*", "change", text)
    wait_for(lambda: names(host) == ["desk"] and fleet(host)["skipped"] == 8, "only the good one counts")


def test_the_saved_server_opens_whole(server, join):
    server.kill()
    shutil.copy(PROJECT / "tests/fixtures/fleet-v3/dump.rdb", server.folder)
    server.start()
    host = join("mx3")
    wait_for(lambda: host.rows("show", "local", "--by-hand"), "the listings arrive")
    assert [(row["name"], row["write"], row["for"]) for row in host.rows("token", "list")] == [
        ("bob", True, "bob@example.org")
    ]
    assert paused(host, "local") and host.actions("x@dropped.example") == ["accept"] and not fleet(host)["skipped"]
