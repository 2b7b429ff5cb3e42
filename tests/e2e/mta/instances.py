"""Private instances of real Postfix and Sendmail, for tests and benchmarks. They need root.

Each lives in a folder of its own, listens on loopback, takes mail for example.org and delivers none of it.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
UNPACKED = PROJECT / "build/mta"


@dataclass
class Queued:
    """A message that the MTA has taken."""

    sender: str
    recipients: list[str]
    headers: str
    held: bool


class Instance:
    def __init__(self, root: Path) -> None:
        subprocess.run(["make", "-s", "--no-print-directory", "-C", PROJECT, "mtas"], check=True)
        self.root = root
        self.queue = root / "queue"
        self.log = root / "maillog"
        self.env = {"PATH": "/usr/bin:/bin"}
        for folder in (root, self.queue):
            folder.mkdir()
            folder.chmod(0o755)
        self.log.touch()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port: int = listener.getsockname()[1]

    def launch(self, *command: object) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + 30
        while not self.listens():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{command[0]} did not start: {self.log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.02)

    def listens(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def run(self, *command: object, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        words = [str(word) for word in command]
        return subprocess.run(words, env=self.env, input=stdin, capture_output=True, text=True, timeout=300)


class Postfix(Instance):
    """It borrows a user and a group that every Debian has. Mail stays queued unless `discards` is set."""

    USER, DROP_GROUP = "mail", "news"
    SERVICES = """
        pickup    unix       n - n 60 1 pickup
        cleanup   unix       n - n -  0 cleanup
        rewrite   unix       - - n -  - trivial-rewrite
        bounce    unix       - - n -  0 bounce
        defer     unix       - - n -  0 bounce
        trace     unix       - - n -  0 bounce
        flush     unix       n - n -  0 flush
        proxymap  unix       - - n -  - proxymap
        discard   unix       - - n -  - discard
        anvil     unix       - - n -  1 anvil
        postlog   unix-dgram n - n -  1 postlogd
    """

    def __init__(self, root: Path, milter: str, settings: str = "", discards: bool = False, services: str = "") -> None:
        super().__init__(root)
        libraries = UNPACKED / "usr/lib/postfix"
        self.env |= {"MAIL_CONFIG": str(root), "LD_LIBRARY_PATH": str(libraries)}
        self.make_folders()
        self.write(
            "main.cf",
            f"""
            compatibility_level = 3.6
            mail_owner = {self.USER}
            setgid_group = {self.DROP_GROUP}
            queue_directory = {self.queue}
            data_directory = {root}/data
            meta_directory = {root}
            shlib_directory = {libraries}
            daemon_directory = {libraries}/sbin
            command_directory = {UNPACKED}/usr/sbin
            import_environment = MAIL_CONFIG MAIL_LOGTAG TZ LANG=C LD_LIBRARY_PATH
            export_environment = $import_environment
            maillog_file = {self.log}
            maillog_file_prefixes = {root}
            myhostname = mx.example.org
            inet_interfaces = 127.0.0.1
            inet_protocols = ipv4
            mynetworks = 127.0.0.0/8
            mydestination =
            alias_maps =
            relay_domains = example.org
            smtpd_relay_restrictions = reject_unauth_destination
            default_transport = discard
            relay_transport = discard
            local_transport = discard
            smtpd_peername_lookup = no
            smtpd_authorized_xclient_hosts = 127.0.0.0/8
            smtpd_error_sleep_time = 0
            in_flow_delay = 0
            smtpd_milters = {milter}
            non_smtpd_milters = {milter}
            {settings}
            """,
        )
        manager = "qmgr unix n - n 300 1 qmgr" if discards else ""
        # The master listens in this order, so all services are up once the last answers.
        self.write("master.cf", f"{manager}{self.SERVICES}{services}\n127.0.0.1:{self.port} inet n - n - - smtpd")
        self.write("dynamicmaps.cf", "pcre postfix-pcre.so dict_pcre_open")
        self.launch(libraries / "sbin/master", "-d")

    def restart(self) -> None:
        """Unlike a reload, it has taken the changed files by the time that it returns."""
        self.stop()
        while self.listens():
            time.sleep(0.01)
        for name in ("main.cf", "master.cf"):
            os.utime(self.root / name, (time.time() - 60,) * 2)
        self.launch(UNPACKED / "usr/lib/postfix/sbin/master", "-d")

    def make_folders(self) -> None:
        private = "active bounce corrupt defer deferred flush hold incoming private trace ../data".split()
        (self.queue / "pid").mkdir()
        for name, mode in (dict.fromkeys(private, 0o700) | {"maildrop": 0o1730, "public": 0o2710}).items():
            (self.queue / name).mkdir()
            shutil.chown(self.queue / name, self.USER, self.DROP_GROUP)
            (self.queue / name).chmod(mode)

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        lines = [line.strip() for line in text.splitlines()]
        # Of a setting that comes twice every daemon warns, and postlogd can then wait for its own full socket for ever.
        lines = list({line.split("=")[0].strip(): line for line in lines}.values()) if name == "main.cf" else lines
        path.write_text("".join(line + "\n" for line in lines))
        # Postfix waits for a file that looks as if it were still being edited.
        os.utime(path, (time.time() - 60,) * 2)

    def tool(self, name: str, *args: object, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        return self.run(UNPACKED / "usr/sbin" / name, *args, stdin=stdin)

    def take_queued(self) -> list[Queued]:
        """Empties the queue. A file is complete once its owner may execute it."""
        taken = []
        for path in [*self.queue.glob("incoming/*"), *self.queue.glob("hold/*")]:
            if os.access(path, os.X_OK):
                text = self.tool("postcat", "-eh", path).stdout
                sender = re.findall(r"^sender: (.*)", text, re.M)[0]
                taken.append(Queued(sender, re.findall(r"^recipient: (.*)", text, re.M), text, "hold" in path.parts))
                path.unlink()
        return taken


class Sendmail(Instance):
    PROGRAM = UNPACKED / "usr/libexec/sendmail/sendmail"

    def __init__(self, root: Path, milter: str) -> None:
        super().__init__(root)
        macros = UNPACKED / "usr/share/sendmail/cf"
        (root / "service.switch").write_text("hosts files\naliases files\n")
        settings = {
            "confDOMAIN_NAME": "mx.example.org",
            "QUEUE_DIR": self.queue,
            "confPID_FILE": root / "sendmail.pid",
            "confSERVICE_SWITCH_FILE": root / "service.switch",
            "STATUS_FILE": root / "statistics",
            "ALIAS_FILE": "",
            "confDELIVERY_MODE": "queueonly",
            "confDONT_PROBE_INTERFACES": "True",
            "confTO_IDENT": 0,
            "confQUEUE_LA": 1000,
            "confREFUSE_LA": 1000,
            "confDONT_BLAME_SENDMAIL": "AssumeSafeChown,GroupWritableDirPathSafe,TrustStickyBit",
            "LOCAL_MAILER_PATH": "/bin/false",
            "LOCAL_SHELL_PATH": "/bin/false",
            "confCONNECT_ONLY_TO": "127.0.0.1",
        }
        features = ("no_default_msa", "nocanonify", "accept_unresolvable_domains", "accept_unqualified_senders")
        lines = [
            f"include(`{macros}/m4/cf.m4')",
            "OSTYPE(`linux')",
            *(f"define(`{name}', `{value}')" for name, value in settings.items()),
            *(f"FEATURE(`{feature}')" for feature in features),
            f"DAEMON_OPTIONS(`Name=MTA, Family=inet, Addr=127.0.0.1, Port={self.port}')",
            "RELAY_DOMAIN(`example.org')",
            f"INPUT_MAIL_FILTER(`bloomgate', `S={milter}, F=T')",
            "MAILER(`local')",
            "MAILER(`smtp')",
        ]
        self.config = root / "sendmail.cf"
        self.config.write_text(self.run("m4", f"-D_CF_DIR_={macros}/", stdin="\n".join(lines) + "\n").stdout)
        self.env |= {"LD_PRELOAD": str(UNPACKED / "isolate.so"), "MAIL_LOG": str(self.log)}
        self.launch(self.PROGRAM, "-C", self.config, "-bD")

    def take_queued(self) -> list[Queued]:
        """Empties the queue."""
        taken = []
        for path in self.queue.glob("[qh]f*"):
            text = path.read_text(errors="replace")
            sender = re.findall(r"^S<?([^>\n]*)", text, re.M)[0]
            headers = "\n".join(re.findall(r"^H\?[^?]*\?(.*)", text, re.M))
            taken.append(Queued(sender, re.findall(r"^R\w*:<?([^>\n]*)", text, re.M), headers, path.name[0] == "h"))
            path.unlink()
        return taken
