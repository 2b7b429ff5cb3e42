#!/usr/bin/env python3
"""crawler.py URL STATE: prints the pages of one site that no earlier run with that state has visited.

The filter takes about four bytes for each URL seen, where a set of the text would take a hundred. The price is that
about one new page in a million is skipped. $BLOOMGATE names the program if it is not on PATH.
"""

import os
import subprocess
import sys
from html.parser import HTMLParser
from http.client import HTTPException
from urllib.parse import urldefrag, urljoin
from urllib.request import urlopen

PAGE_LIMIT = 1 << 22


class Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.targets.append(target)


def links_of(url: str) -> list[str]:
    parser = Links()
    try:
        with urlopen(url, timeout=10) as page:
            parser.feed(page.read(PAGE_LIMIT).decode(errors="replace"))
        return [urldefrag(urljoin(url, target)).url for target in parser.targets]
    except (OSError, HTTPException, ValueError) as error:
        print(f"{url}: {error}", file=sys.stderr)
        return []


def unseen(urls: list[str], state: str) -> list[str]:
    command = [os.environ.get("BLOOMGATE", "bloomgate"), "filter", "dedup", "--state", state]
    lines = "".join(url + "\n" for url in urls if url.isprintable())
    return subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def crawl(start: str, state: str) -> None:
    """The first page is always read, since that is where new links appear."""
    site = urljoin(start, "/")
    frontier = [start]
    unseen(frontier, state)
    while frontier:
        found = []
        for url in frontier:
            print(url)
            found += [link for link in links_of(url) if link.startswith(site)]
        frontier = unseen(found, state)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    crawl(sys.argv[1], sys.argv[2])
