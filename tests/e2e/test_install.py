"""What `make install` puts in place: programs, manual, completion, example configuration and units."""

import re
import shutil
import subprocess

import pytest
from rig import PROJECT, metrics_page, unused_port


def shell(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    shell("make", "-C", PROJECT, "install", f"PREFIX={path}")
    return path


def test_destdir_and_uninstall(tmp_path):
    shell("make", "-C", PROJECT, "install", f"DESTDIR={tmp_path}", "PREFIX=/opt/gate")
    assert "=/opt/gate/sbin/bloomgate-milter" in next(tmp_path.rglob("bloomgate.service")).read_text()
    assert shell(tmp_path / "opt/gate/bin/bloomgate", "--version").stdout.startswith("bloomgate ")
    shell("make", "-C", PROJECT, "uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/gate")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("man1/bloomgate.1", ["--allow-wide", "filter study", "EXIT STATUS"]),
        ("man1/bloomgate-spark.1", ["SPARK_HOME", "apply FILTER INPUT..."]),
        ("man5/bloomgate.conf.5", ["exempt-recipients = postmaster@ abuse@", "[family listings]"]),
        ("man8/bloomgate-milter.8", ["SIGHUP", "--config FILE"]),
    ],
)
def test_manual_pages(prefix, page, words):
    done = shell("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man" / page)
    assert done.stderr == ""
    assert all(word in done.stdout for word in words)


def test_the_example_configuration_holds_with_its_settings_switched_on(prefix, host):
    text = (prefix / "share/doc/bloomgate/examples/bloomgate.conf").read_text()
    switched_on = re.sub(r"^#(?=\S)", "", text, flags=re.M).replace("NAME]", "spam]")
    for setting in ("on = list:local", "key = sender", "count = 2/1h", "add = local", "expires = 1d"):
        switched_on = switched_on.replace(f"\n{setting.split()[0]} =\n", f"\n{setting}\n")
    for form in (text, switched_on.replace("\nlist =\n", "\nlist = spam\n")):
        host.config.write_text(form)
        host.run("config", "check")
    assert [row["list"] for row in host.rows("lists")] == ["spam"]


def test_the_installed_starter_finds_its_rules(prefix, host):
    host.config.write_text((prefix / "share/doc/bloomgate/examples/starter.conf").read_text())
    assert host.rows("update", "bad-helo")[0]["total"] == 3


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("e", ["erase", "except", "export"]),
        ("st", ["status", "store"]),
        ("-d DIR store ver", ["verify"]),
        ("add --ex", ["--expires"]),
        ("add --reason text s", ["spam"]),
        ("update ", ["spam"]),
        ("load spam ", []),
        ("add --reason ", []),
    ],
)
def test_completion(prefix, host, line, wanted):
    host.load("spam", "spam.example\n")
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bloomgate "$1"; echo "${COMPREPLY[@]}"'
    words = [prefix / "share/bash-completion/completions/bloomgate", prefix / "bin/bloomgate", *line.split(" ")]
    assert shell("bash", "-c", script, *words, env=host.env).stdout.split() == wanted


def test_the_units_are_sound_and_confined(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    done = shell("systemd-analyze", "verify", "--man=no", *units)
    assert "bloomgate" not in done.stdout + done.stderr
    for unit in units:
        if unit.suffix == ".service":
            shell("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


def test_the_alerts_name_metrics_that_exist(host):
    port = unused_port()
    host.configure(f"[control]\nmetrics = inet:127.0.0.1:{port}\n[fleet]\nurl = unix:{host.root}/none.sock")
    host.load("spam", "spam.example\n")
    host.start()
    page = metrics_page(port)
    used = set(re.findall(r"bloomgate_\w+", (PROJECT / "examples/prometheus-alerts.yml").read_text()))
    assert used and used <= set(re.findall(r"bloomgate_\w+", page))


def test_the_package_depends_on_what_the_build_needs():
    needed = shell("make", "-C", PROJECT, "-sn", "build-packages").stdout.split()[1:]
    declared = re.findall(r"[\w.+-]+", (PROJECT / "debian/control").read_text().split("Standards-Version")[0])
    assert len(needed) > 10 and set(needed) - {"build-essential"} <= set(declared)


def test_the_package_has_the_version_of_the_programs(host):
    version = host.run("--version").stdout.split()[1]
    assert (PROJECT / "debian/changelog").read_text().startswith(f"bloomgate ({version})")
    assert f"\n## {version}\n" in (PROJECT / "CHANGELOG.md").read_text()


def test_an_upgrade_of_the_package_restarts_the_daemon_and_leaves_its_sockets_open(tmp_path):
    shutil.copytree(PROJECT / "debian", tmp_path / "debian")
    shutil.copytree(PROJECT / "systemd", tmp_path / "debian/bloomgate/lib/systemd/system")
    shell("debian/rules", "override_dh_installsystemd", cwd=tmp_path)
    shell("dh_installdeb", cwd=tmp_path)
    (tmp_path / "bin").mkdir()
    for name in ("deb-systemd-invoke", "deb-systemd-helper", "systemctl", "adduser", "install"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho "{name} $*" >>{tmp_path}/calls\n')
        (tmp_path / "bin" / name).chmod(0o755)
    for script, *arguments in (("prerm", "upgrade", "9"), ("preinst", "upgrade", "0"), ("postinst", "configure", "0")):
        if (path := tmp_path / "debian/bloomgate/DEBIAN" / script).exists():
            # The scripts act only where systemd runs.
            text = path.read_text().replace("/run/systemd/system", str(tmp_path))
            shell("/bin/sh", "-c", text, script, *arguments, env={"PATH": str(tmp_path / "bin")})
    calls = (tmp_path / "calls").read_text().splitlines()
    interrupted = " ".join(call for call in calls if re.search(r" (stop|restart|try-restart) ", call))
    assert "bloomgate.service" in interrupted and ".socket" not in interrupted


def test_the_links_of_the_docs_lead_somewhere():
    pages = [PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
