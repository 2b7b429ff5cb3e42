import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from rig import Host, need_root

# A shell's background job ignores these, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def new_host():
    """Makes hosts. Their folders have short paths, for sockets, and can be entered by other users."""
    hosts = []

    def make():
        root = Path(tempfile.mkdtemp(prefix="bloomgate-"))
        root.chmod(0o755)
        hosts.append(Host(root))
        return hosts[-1]

    yield make
    for made in hosts:
        made.kill()
        made.dns.close()
        shutil.rmtree(made.root)


@pytest.fixture
def host(new_host):
    return new_host()


@pytest.fixture
def nobody():
    need_root("the tests that become another user")
    return pwd.getpwnam("nobody")
