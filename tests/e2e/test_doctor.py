"""Each finding of doctor, against private instances of the real MTAs where it is about them."""

import contextlib
import json
import os
import runpy
import shutil
from pathlib import Path

import pytest
from rig import PROJECT, need_root, unused_port

mtas = runpy.run_path(str(PROJECT / "tests/e2e/mta/instances.py"))


@pytest.fixture
def healthy(host):
    """A running host whose MTA is a sendmail.cf of two lines, so that the machine's own is never looked at."""
    host.load("spam", "spam.example\n")
    host.start()
    host.write("sendmail.cf", f"O InputMailFilters=other, gate\nXgate, S=unix:{host.milter}, F=T, T=R:2m\n")
    return host


def findings(host, *flags, **options):
    """The problems and warnings of each check, with their remedies."""
    flags = flags or ("--sendmail", host.root / "sendmail.cf")
    done = host.run("doctor", "--json", *flags, status=(0, 2), **options)
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["status"] != "ok"]
    assert all(row["remedy"] for row in rows), rows
    assert done.returncode == 2 * any(row["status"] == "problem" for row in rows)
    return {row["check"]: f"{row['finding']} -> {row['remedy']}" for row in rows if "to root, so" not in row["finding"]}


def test_all_is_well_until_the_daemon_stops(healthy):
    assert findings(healthy) == {}
    healthy.stop()
    found = findings(healthy)
    assert "not running" in found["daemon"] and "cannot be reached" in found["sendmail"]


def test_the_configuration_and_the_feeds(healthy):
    healthy.configure("shadw = yes")
    assert "bloomgate.conf:3" in findings(healthy)["config"]
    healthy.configure("[list fresh]\nsource = /nowhere")
    assert "bloomgate update fresh" in findings(healthy)["lists"]
    healthy.configure()
    shutil.rmtree(max(healthy.state.glob("*/*"), key=os.path.getsize).parent)
    assert "load the list again" in findings(healthy)["lists"]


def test_a_stale_feed(healthy):
    healthy.configure(f"[list spam]\nsource = {healthy.root}/feed")
    assert findings(healthy) == {}
    [library] = Path("/usr/lib").glob("*/faketime/libfaketime.so.1")
    later = {**healthy.env, "LD_PRELOAD": str(library), "FAKETIME": "+8d"}
    assert "has not changed for 8d" in findings(healthy, env=later)["lists"]


def test_a_file_that_the_daemon_could_not_use(healthy, nobody):
    os.chown(max(healthy.state.glob("*/*")), nobody.pw_uid, -1)
    assert "chown -R" in findings(healthy)["state"]


@contextlib.contextmanager
def running(kind, host, milter):
    need_root("the tests with real Postfix and Sendmail")
    mta = mtas[kind](host.root / "mta", milter)
    try:
        yield mta
    finally:
        mta.stop()


def test_postfix_and_lists_by_name(host):
    with running("Postfix", host, "") as mta:
        mta.stop()
        env, main = (
            {**host.env, **mta.env, "PATH": str(mtas["UNPACKED"] / "usr/sbin")},
            (mta.root / "main.cf").read_text(),
        )
        policy = f"unix:{host.root}/policy"
        host.configure(f"socket-mode = 0666\n[control]\npolicy = {policy}\n[list table]\nby-name = yes")
        host.run("add", "table", "one.example")
        host.start()
        asks = (
            f"smtpd_helo_restrictions = ${{stress?{{check_policy_service {{ {policy}, policy_context=list:table }}}}}}"
        )
        milter = f"smtpd_milters = unix:{host.milter}"

        def complaint(*settings):
            mta.write("main.cf", "\n".join([main, *settings]))
            return findings(host, "--postfix", mta.root, env=env).get("postfix")

        assert complaint(asks) is None
        assert "never asks" in complaint(milter)
        assert "no such list" in complaint(asks, asks.replace("helo", "data").replace(":table", ":typo"))
        assert "not asked at RCPT TO" in complaint(asks, f"smtpd_data_restrictions = check_policy_service {policy}")
        early = f"smtpd_sender_restrictions = check_policy_service {policy}"
        assert complaint(asks, early) is None
        assert "smtpd_delay_reject" in complaint(asks, early, "smtpd_delay_reject = no")
        assert "{auth_authen}" in complaint(asks, milter, "milter_mail_macros = i")
        host.load("held", "two.example HOLD\n", "--action", "map")
        assert "held stops no mail" in complaint(asks)
        assert "held quarantines" in complaint(asks, f"{milter}, unix:scanner")
        assert complaint(asks, milter.replace("=", "= unix:scanner,")) is None


def test_postfix(host):
    with running("Postfix", host, f"unix:{host.milter}") as mta:
        env = {**host.env, **mta.env, "PATH": str(mtas["UNPACKED"] / "usr/sbin")}

        def complaint(listen=None, settings=f"socket-group = {mta.USER}"):
            host.kill()
            host.configure(settings, listen)
            host.start()
            return findings(host, "--postfix", mta.root, env=env).get("postfix")

        assert complaint() is None
        assert "socket-group" in complaint(settings="")
        assert f"{host.milter}, inet:127.0.0.1:" in complaint(f"inet:{unused_port()}@127.0.0.1")
        mta.tool("postconf", "-F", f"127.0.0.1:{mta.port}/inet/chroot = y")
        assert "chrooted" in complaint()
        assert ", unix:gate.sock'" in complaint(f"unix:{mta.queue}/gate.sock")
        mta.tool("postconf", "-e", "smtpd_milters = { unix:gate.sock, default_action=tempfail }")
        assert complaint(f"unix:{mta.queue}/gate.sock") is None


def test_sendmail(host):
    listen = f"inet:{unused_port()}@127.0.0.1"
    host.configure(listen=listen)
    host.start()
    with running("Sendmail", host, listen) as mta:
        text = mta.config.read_text()

        def complaint(old, new):
            host.write("sendmail.cf", text.replace(old, new))
            return findings(host).get("sendmail")

        assert complaint("", "") is None
        assert "F=T" in complaint(", F=T", "")
        assert f"S={listen}" in complaint("InputMailFilters=bloomgate", "InputMailFilters=")


def test_mail_that_postfix_lets_go_unchecked(host):
    host.configure("socket-mode = 0666\n[list marked]\naction = tag")
    host.start()
    with running("Postfix", host, f"unix:{host.milter}") as mta:
        env = {**host.env, **mta.env, "PATH": str(mtas["UNPACKED"] / "usr/sbin")}
        main = (mta.root / "main.cf").read_text()

        def complaint(settings="", options=""):
            mta.write("main.cf", main + settings)
            mta.write("master.cf", f"smtp inet n - n - - smtpd\n587 inet n - n - - smtpd {options}")
            return findings(host, "--postfix", mta.root, env=env).get("postfix")

        assert complaint() is None
        assert "587" in complaint(options="-o smtpd_milters=")
        assert complaint(f"ours = unix:{host.milter}", "-o { smtpd_milters = inet:127.0.0.1:1, $ours }") is None
        assert "no_milters" in complaint(options="-o receive_override_options=no_milters")
        assert "unchecked" in complaint("milter_default_action = accept")
        assert "master.cf" in complaint(options="-o milter_default_action=accept")
        assert "unchecked" in complaint(f"smtpd_milters = {{ unix:{host.milter}, default_action = accept }}")
        assert complaint(f"smtpd_milters = {{ inet:127.0.0.1:1, default_action=accept }} unix:{host.milter}") is None
        assert "marked" in complaint(options="-o smtpd_proxy_filter=127.0.0.1:1")
        host.configure("socket-mode = 0666\n[list marked]\naction = reject")
        assert complaint(options="-o smtpd_proxy_filter=127.0.0.1:1") is None
