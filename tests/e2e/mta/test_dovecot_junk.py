"""The recipe for Junk folders, with its shipped files, in a private instance of real Dovecot."""

import imaplib
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from instances import Instance
from rig import BUILD, PROJECT, need_root, wait_for
from whole_mail import BOB, CARL, said

UNPACKED = BUILD / "dovecot"
MAIL_USER = "mail"
MESSAGE = b"Return-Path: <b-1@esp.example>\r\nFrom: Pills <%s>\r\nSubject: x\r\n\r\nHello\r\n"


class Dovecot(Instance):
    """It borrows users that every Debian has, and runs from a copy, since they may not be able to enter the project."""

    def __init__(self, host, owner):
        subprocess.run(["make", "-s", "--no-print-directory", "-C", PROJECT, "build/dovecot/ready"], check=True)
        super().__init__(root := host.root / "dovecot")
        libraries = shutil.copytree(UNPACKED / "usr/lib/dovecot", root / "lib", symlinks=True)
        shutil.copy(BUILD / "bloomgate", root)
        shutil.chown(self.queue, MAIL_USER)
        places = {
            "/etc/dovecot": str(root),
            "/usr/bin/bloomgate": f"{root}/bloomgate --dir {host.state} --config {host.config}",
            "user = vmail": f"user = {MAIL_USER}",
            "user = bloomgate": f"user = {owner}",
        }
        for shipped in (PROJECT / "examples").glob("dovecot-junk.*"):
            text = shipped.read_text()
            for pattern, place in places.items():
                text = re.sub(pattern, place, text)
            Path(shutil.copy(shipped, root)).write_text(text)
        (config := root / "dovecot.conf").write_text(f"""
            base_dir = {root}/run
            state_dir = {root}/state
            libexec_dir = {libraries}
            mail_plugin_dir = {libraries}/modules
            log_path = /dev/stderr
            import_environment = LD_LIBRARY_PATH
            default_internal_user = news
            default_internal_group = {MAIL_USER}
            default_login_user = uucp
            protocols = none
            ssl = no
            mail_location = maildir:~/Maildir
            service config {{
              unix_listener config {{
                user = {MAIL_USER}
              }}
            }}
            service anvil {{
              chroot =
            }}
            plugin {{
              sieve_plugin_dir = {libraries}/modules/sieve
            }}
            !include dovecot-junk.conf
        """)
        self.env["LD_LIBRARY_PATH"] = str(libraries)
        # The master would look for doveconf where the package installs it, so doveconf is made to start the master.
        settings = ("-f", "service=master", "-c", config, "-m", "master", "-p", "-e")
        self.launch(UNPACKED / "usr/bin/doveconf", *settings, UNPACKED / "usr/sbin/dovecot", "-F", "-c", config)
        self.compiled = self.run(UNPACKED / "usr/bin/sievec", "-c", root / "run/config", root / "dovecot-junk.sieve")

    def listens(self):
        return "starting up" in self.log.read_text()

    def session(self, user):
        """An IMAP session of the mail user, as it is after the login."""
        become = f"setpriv --reuid {MAIL_USER} --regid {MAIL_USER} --clear-groups"
        place = f"USER={user} HOME={self.queue} LD_LIBRARY_PATH={self.root}/lib"
        command = f"{self.root}/lib/imap -c {self.root}/run/config"
        return imaplib.IMAP4_stream(f"{become} env -i {place} {command} 2>>{self.log}")


@pytest.fixture
def dovecot(host, nobody):
    need_root("the test of real Dovecot")
    host.give_state(nobody)
    host.configure(f"user = {nobody.pw_name}")
    host.start()
    instance = Dovecot(host, nobody.pw_name)
    yield instance
    instance.stop()
    print(instance.log.read_text())


def move(imap, source, target):
    imap.select(source)
    assert imap.uid("MOVE", "1:*", target)[0] == "OK"


def test_moving_a_message_blocks_and_lets_through(host, dovecot):
    assert dovecot.compiled.returncode == 0, dovecot.compiled.stderr
    mail = {"headers": ["From: pills@one.example"]}
    with dovecot.session(BOB) as imap:
        for folder in ("Junk", "Trash"):
            imap.create(folder)
        imap.append("INBOX", None, None, MESSAGE % b"pills@one.example")
        move(imap, "INBOX", "Junk")
        wait_for(lambda: said(host, **mail).startswith("550"), "the sender is blocked")
        assert said(host, to=[CARL], **mail) == said(host, "b-1@esp.example") == "accept"
        move(imap, "Junk", "INBOX")
        wait_for(lambda: said(host, **mail) == "accept", "the sender is let through")

        # Neither emptying Junk nor a forged sender is a change, and the move is done all the same.
        imap.append("INBOX", None, None, MESSAGE % BOB.encode())
        move(imap, "INBOX", "Junk")
        move(imap, "Junk", "Trash")
        assert imap.select("Trash")[1] == [b"2"]
    assert said(host, **mail).startswith("550")
    assert [(row["command"], row["for"]) for row in host.rows("changes")] == [
        (command, BOB) for command in ("block", "let-through", "block")
    ]


def test_the_mail_user_can_change_only_one_mailbox_at_a_time(host, dovecot):
    def call(*arguments):
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(30)
            client.connect(str(dovecot.root / "run/bloomgate-junk"))
            head = "".join(f"{line}\n" for line in ("VERSION\tscript\t4\t0", "-", *arguments, ""))
            client.sendall(head.encode() + MESSAGE % b"pills@one.example")
            client.shutdown(socket.SHUT_WR)
            return client.recv(1)

    domains = ("example.org", "@example.org", "*@example.org", "<@example.org>", '""@example.org', "\xa0@example.org")
    for scope in (*domains, "@."):
        assert call("block", scope) == b"-"
    assert call("block") == call("add", BOB) == call("block", BOB, "--domain") == b"-"
    as_mail_user = {"user": MAIL_USER, "group": MAIL_USER, "extra_groups": [], "env": host.env}
    direct = subprocess.run([dovecot.root / "bloomgate", "block", "one.example"], capture_output=True, **as_mail_user)
    assert direct.returncode == 2 and host.rows("changes") == []
    assert call("block", BOB) == b"+"
