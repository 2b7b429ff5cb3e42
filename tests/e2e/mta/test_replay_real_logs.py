"""replay, on the logs that real Postfix and real Sendmail write."""

import runpy
import smtplib

import pytest
from rig import PROJECT, need_root, unused_port, wait_for

instances = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))
RECIPIENTS = ["bob@example.org", "carl@example.org"]


@pytest.mark.parametrize("kind", ["Postfix", "Sendmail"])
def test_accepted_mail_is_found_and_refused_mail_is_not(host, kind):
    need_root("the tests with real Postfix and Sendmail")
    listen = f"inet:{unused_port()}@127.0.0.1"
    host.configure("trusted-networks = 198.51.100.0/24\n[list early]\ncheck = envelope headers", listen)
    host.load("early", "early.example\n")
    host.start()
    if kind == "Postfix":
        mta = instances[kind](host.root / "mta", "inet:127.0.0.1:" + listen[5:].split("@")[0], discards=True)
    else:
        mta = instances[kind](host.root / "mta", listen)
    try:
        with smtplib.SMTP("127.0.0.1", mta.port, "client.example", timeout=60) as smtp:
            with pytest.raises(smtplib.SMTPRecipientsRefused):
                smtp.sendmail("a@early.example", RECIPIENTS, "Subject: x\r\n\r\nx")
            with pytest.raises(smtplib.SMTPDataError):
                smtp.sendmail("b@late.example", RECIPIENTS, "From: b@early.example\r\n\r\nx")
            for sender in ("c@good.example", "", "d@late.example"):
                smtp.sendmail(sender, RECIPIENTS, "Subject: x\r\n\r\nx")
        wait_for(lambda: "3 messages to 6" in host.run("replay", mta.log, status=(1,)).stderr, "all is logged")
    finally:
        mta.stop()
    host.load("late", "late.example\n")
    rows = [row for row in host.rows("replay", mta.log) if "sender" in row]
    assert sorted((row["client"], row["sender"], row["recipient"]) for row in rows) == [
        ("127.0.0.1", "d@late.example", recipient) for recipient in RECIPIENTS
    ]
