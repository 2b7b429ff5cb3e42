"""The programs in examples/."""

import functools
import http.server
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

from rig import BUILD, PROJECT, as_lines


def run_example(name, *args, stdin=""):
    return subprocess.run([sys.executable, PROJECT / "examples" / name, *args], input=stdin, capture_output=True,
                          text=True, env={"BLOOMGATE": str(BUILD / "bloomgate")}, timeout=60, check=True)


def test_the_crawler_visits_each_page_once(host):
    def page(name, *links):
        host.write(name, "".join(f'<a href="{link}">link</a>' for link in links))

    page("start.html", "a.html", "b.html#top", "mailto:ann@example.com")
    page("a.html", "b.html", "c.html", "start.html")
    page("b.html", "c.html", "/a.html")
    page("c.html", "gone.html")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=host.root)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"

        def crawl():
            return run_example("crawler.py", site + "start.html", host.root / "seen").stdout.replace(site, "").split()

        try:
            assert crawl() == ["start.html", "a.html", "b.html", "c.html", "gone.html"]
            page("start.html", "a.html", "new.html")
            assert crawl() == ["start.html", "new.html"]
        finally:
            server.shutdown()


def test_the_guard_saves_queries_and_hides_no_row(host):
    users = [(f"user{number}", f"user{number}@example.com") for number in range(0, 20_000, 10)]
    with closing(sqlite3.connect(host.root / "users.db")) as database, database:
        database.execute("CREATE TABLE users (name TEXT PRIMARY KEY, email TEXT)")
        database.executemany("INSERT INTO users VALUES (?, ?)", users)
    done = run_example("sqlite_guard.py", host.root / "users.db", stdin=as_lines(f"user{n}" for n in range(20_000)))
    assert done.stdout == as_lines(map(" ".join, users))
    lookups, saved, made, wasted = map(int, re.findall(r"\d+", done.stderr))
    assert (lookups, saved + made, made - wasted) == (20_000, 20_000, 2000) and 0 < wasted < 250
