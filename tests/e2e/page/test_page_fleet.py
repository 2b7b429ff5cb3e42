"""The page on one of two hosts, the other of which stops."""

import re

from fleet_server import Server
from mail_client import send
from rig import wait_for
from web_client import Api

BOB = "bob@example.org"


def test_one_page_serves_two_hosts(page, new_host, tmp_path, request):
    (server := Server(tmp_path)).start()
    request.addfinalizer(server.kill)
    here, there = new_host(), new_host()
    api = Api(here, server.settings("mx1") + "\n[list extra]\ncheck = helo")
    there.configure(server.settings("mx2") + "\n[list extra]\ncheck = client")
    there.start()
    here.run("add", "local", "spam.example")
    wait_for(lambda: there.actions("x@spam.example") == ["reject"], "the listing has travelled")
    send(here, "eve@spam.example")
    bounce = send(there, "ann@spam.example")
    wait_for(lambda: len(here.rows("audit", "--fleet")) == 2, "both records are written")

    page.sign_in(api.url, api.token("desk", "--write"))
    page.shows("mx1", "mx2", "In contact", "Settings: extra", within="table")
    assert page.texts(".figure strong")[0] == "2"
    page.press("Stopped mail")
    page.shows("2 mails", "on mx1", "on mx2")
    page.look_up(bounce)
    page.shows("Handled by\nmx2")
    page.save(f"Let through for {BOB} only")
    wait_for(lambda: send(there, "ann@spam.example") == "accept", "the other host lets it through")

    there.load("spam", "fed.example\n")
    wait_for(lambda: here.rows("fleet", "status")[0]["differing_lists"] == ["spam"], "the feeds differ")
    page.look_up(send(there, "joe@fed.example"))
    page.shows("mx2 may still stop this mail")
    page.save(f"Let through for {BOB} only")
    wait_for(lambda: send(there, "joe@fed.example") == "accept", "the other host's feed lets it through")

    there.stop()
    page.press("Stopped mail")
    page.shows("No answer from mx2", "eve@spam.example")
    page.look_up(re.search(r"ref (\S+)\)", bounce)[1])
    page.shows("handled by mx2, which does not answer")
    page.press("Overview")
    page.shows("No answer from mx2")
