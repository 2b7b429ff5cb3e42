"""replay, on logs in each form that syslog and the journal write."""

import gzip
import json
import re

import pytest
from rig import as_lines

POSTFIX = [
    "postfix/smtpd[1]: A1: client=a.example[192.0.2.1]:4711",
    "postfix/smtpd[2]: B2: client=unknown[192.0.2.2], sasl_method=PLAIN, sasl_username=ann",
    "postfix/cleanup[3]: A1: warning: header Subject: B2: removed",
    'postfix/qmgr[4]: A1: from=<"x>, y"@spam.example>, size=9, nrcpt=2 (queue active)',
    "postfix/qmgr[4]: B2: from=<ann@spam.example>, size=9, nrcpt=1 (queue active)",
    "postfix/local[5]: A1: to=<box1@example.org>, orig_to=<bob@example.org>, relay=local, status=deferred (busy)",
    "postfix/local[5]: A1: to=<box2@example.org>, orig_to=<bob@example.org>, relay=local, status=sent (ok)",
    "postfix/local[5]: B2: to=<bob@example.org>, relay=local, status=sent (ok)",
    "postfix/qmgr[4]: A1: removed",
    "postfix/smtpd[1]: A1: client=b.example[192.0.2.3]",
    "postfix/qmgr[4]: A1: from=<x@good.example>, size=9, nrcpt=1 (queue active)",
    "postfix/local[5]: A1: to=<carl@example.org>, relay=local, status=sent (ok)",
]
ARRIVAL = "size=9, class=0, nrcpts=2, msgid=<a, daemon=x, relay=[127.0.0.1]>, proto=ESMTP, daemon=MTA, relay="
SENDMAIL = [
    "sm-mta[1]: AUTH=server, relay=[192.0.2.2], authid=ann, mech=PLAIN, bits=0",
    f"sm-mta[1]: 1A: from=<ann@spam.example>, {ARRIVAL}[192.0.2.2]",
    f"sm-mta[2]: 2B: from=<x@spam.example>, {ARRIVAL}a.example [IPv6:2001:db8:0:0:0:0:0:1] (may be forged)",
    f"sm-mta[3]: 3C: from=<y@spam.example>, {ARRIVAL}[192.0.2.3]",
    "sm-mta[3]: 3C: to=<bob@example.org>, delay=00:00:00, pri=30000, stat=Refused",
    "sm-mta[4]: 1A: to=<bob@example.org>, delay=00:00:01, mailer=local, stat=Sent",
    'sm-mta[5]: 2B: to=<bob@example.org>,"|/bin/x",<carl@example.org>, delay=00:00:01, mailer=esmtp, stat=Sent',
]


@pytest.fixture
def listed(host):
    host.env["TZ"] = "UTC"
    host.load("spam", "spam.example\n")
    return host


def stopped(host, *args, stdin=""):
    return [row for row in host.rows("replay", *args, stdin=stdin) if "sender" in row]


@pytest.mark.parametrize(
    "heading",
    [
        "May  3 10:00:01 mx",
        "May 03 10:00:01.250000 mx.example.org",
        "2020-05-03T12:00:01.250000+02:00 mx",
        "2020-05-03T10:00:01+0000 mx",
        "<22>2020-05-03T10:00:01Z mx",
        "Sun 2020-05-03 10:00:01 UTC mx",
    ],
)
def test_postfix(listed, heading):
    (row,) = stopped(listed, "-", stdin=as_lines(f"{heading} {line}\r" for line in POSTFIX))
    assert row["time"].endswith("-05-03T10:00:01Z")
    assert (row["client"], row["sender"], row["recipient"]) == ("192.0.2.1", '"x>, y"@spam.example', "bob@example.org")


def as_rfc_5424(program, pid, text):
    return f'<22>1 2020-05-03T10:00:01.25Z mx {program} {pid} - [a b="\\]"][c] \ufeff{text}'


def as_rsyslog_writes_it(program, pid, text):
    return f"<22>1 2020-05-03T12:00:01+02:00 mx {program} {pid} - -  {text}"


def as_the_journal_has_it(program, pid, text):
    message = list(text.encode()) if "from=" in text else text
    facts = {"__REALTIME_TIMESTAMP": "1588500001250000", "_HOSTNAME": "mx", "SYSLOG_IDENTIFIER": program, "_PID": pid}
    return json.dumps(facts | {"MESSAGE": message})


@pytest.mark.parametrize("form", [as_rfc_5424, as_rsyslog_writes_it, as_the_journal_has_it])
def test_other_forms_give_the_same_rows(listed, form):
    lines = POSTFIX + SENDMAIL
    usual = stopped(listed, "-", stdin=as_lines(f"2020-05-03T10:00:01Z mx {line}" for line in lines))
    log = as_lines(form(*re.match(r"(.*?)\[(\d+)\]: (.*)", line).groups()) for line in lines)
    assert stopped(listed, "-", stdin=log) == usual and len(usual) == 3


def test_mail_from_a_content_filter_counts_once(listed):
    lines = [
        "smtpd[1]: A1: client=a.example[192.0.2.1]",
        "qmgr[2]: A1: from=<x@spam.example>, size=9, nrcpt=1 (queue active)",
        "smtpd[3]: B2: client=localhost[127.0.0.1], orig_queue_id=A1, orig_client=a.example[192.0.2.1]",
        "qmgr[2]: B2: from=<x@spam.example>, size=9, nrcpt=1 (queue active)",
        "smtp[4]: A1: to=<bob@example.org>, relay=127.0.0.1[127.0.0.1]:10024, status=sent (250 queued as B2)",
        "qmgr[2]: A1: removed",
        "local[5]: B2: to=<bob@example.org>, relay=local, status=sent (ok)",
    ]
    for start, queue_id in ((0, "A1"), (2, "B2")):
        rows = stopped(listed, "-", stdin=as_lines(f"May  3 10:00:01 mx postfix/{line}" for line in lines[start:]))
        assert [(row["queue_id"], row["client"]) for row in rows] == [(queue_id, "192.0.2.1")]


def test_it_names_the_exemptions_that_a_log_cannot_show(listed):
    listed.configure("[list spam]\nexempt = port:587\n[list table]\nby-name = yes")
    listed.run("add", "table", "good.example")
    log = listed.write("mail.log", as_lines(f"May  3 10:00:01 mx {line}" for line in POSTFIX))
    done = listed.run("replay", log)
    assert "port:587" in done.stderr and "table" not in done.stdout + done.stderr
    done = listed.run("replay", "--list", "table", log)
    assert "x@good.example" in done.stdout and "restrictions exempt" in done.stderr


def test_sendmail(listed):
    rows = stopped(listed, "-", stdin=as_lines(f"May  3 10:00:01 mx {line}" for line in SENDMAIL))
    assert [(row["sender"], row["recipient"]) for row in rows] == [
        ("x@spam.example", "bob@example.org"),
        ("x@spam.example", "carl@example.org"),
    ]


def test_a_message_goes_on_in_the_next_log_and_junk_is_counted(listed):
    lines = [f"May  3 10:00:01 mx {line}" for line in POSTFIX]
    older = listed.write("mail.log.1.gz", gzip.compress(as_lines(lines[:4]).encode()))
    newer = listed.write("mail.log", as_lines(["\0\udcff", "x" * 100_000, lines[5][:60], *lines[4:]]))
    done = listed.run("replay", older, newer)
    assert "3 messages" in done.stderr and "3 lines could not be read" in done.stderr and "no headers" in done.stderr
    assert done.stdout.splitlines()[-1].split() == ["spam", "reject", "1"]
    assert "left out 3 deliveries" in listed.run("replay", newer, status=(1,)).stderr
    assert listed.rows("audit") == []


def test_shadow_lists_count_and_one_list_can_be_asked(listed):
    log = listed.write("mail.log", as_lines(f"May  3 10:00:01 mx {line}" for line in POSTFIX))
    listed.run("add", "nets", "--create", "--check", "client", "192.0.2.3")
    listed.run("pause", "nets")
    assert [(row["list"], row["shadow"]) for row in stopped(listed, log)] == [("spam", False), ("nets", True)]
    assert [row["recipient"] for row in stopped(listed, "--list", "nets", log)] == ["carl@example.org"]
    assert "no list" in listed.error("replay", "--list", "typo", log)
