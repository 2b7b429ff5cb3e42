"""A client of the HTTP API, which holds every reply to openapi.json."""

import contextlib
import http.client
import json
import re
import subprocess
from urllib.parse import urlencode

import jsonschema
from rig import BUILD, PROJECT, unused_port, wait_for

DESCRIPTION = json.loads((PROJECT / "milter/web/page/openapi.json").read_text())


def resolve(item):
    return DESCRIPTION["components"][item["$ref"].split("/")[2]][item["$ref"].split("/")[3]] if "$ref" in item else item


def check_reply(method, path, status, reply):
    for pattern, operations in DESCRIPTION["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path) and method.lower() in operations:
            content = resolve(operations[method.lower()]["responses"][str(status)])["content"]
            if "application/json" in content:
                schema = content["application/json"]["schema"] | {"components": DESCRIPTION["components"]}
                jsonschema.Draft202012Validator(schema).validate(reply)


class Api:
    def __init__(self, host, settings="", **options):
        self.host, self.port = host, unused_port()
        self.url = f"http://127.0.0.1:{self.port}"
        host.configure(f"{settings}\n[control]\nhttp = inet:127.0.0.1:{self.port}")
        host.start(**options)

    def token(self, name, *flags):
        return self.host.rows("token", "create", name, *flags)[0]["token"]

    @contextlib.contextmanager
    def behind_nginx(self):
        """Gives the URL under which real nginx serves it, set up as the manual says."""
        subprocess.run(["make", "-s", "-C", PROJECT, "build/peers/ready"], check=True)
        manual, port, root = (PROJECT / "docs/web.md").read_text(), unused_port(), self.host.root
        location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("8898", str(self.port))
        folders = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        config = self.host.write(
            "nginx.conf",
            f"daemon off; master_process off; pid nginx.pid; events {{}}\n"
            f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}",
        )
        with subprocess.Popen([BUILD / "peers/usr/sbin/nginx", "-p", root, "-c", config, "-e", "stderr"]) as nginx:
            try:
                wait_for((root / "nginx.pid").exists, "nginx listens")
                yield f"http://127.0.0.1:{port}/mail-filter"
            finally:
                nginx.terminate()

    def request(self, token, method, target, body=None):
        """The status and the reply. The response stays in `last`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        try:
            connection.request(method, target, body, {"Authorization": f"Bearer {token}"} if token else {})
            self.last = connection.getresponse()
            reply = self.last.read().decode()
        finally:
            connection.close()
        if reply and self.last.getheader("Content-Type") == "application/json":
            reply = json.loads(reply)
            check_reply(method, target.split("?")[0], self.last.status, reply)
        return self.last.status, reply

    def get(self, token, path, status=200, **parameters):
        query = urlencode({name.rstrip("_"): value for name, value in parameters.items()})
        got, reply = self.request(token, "GET", f"{path}?{query}" if query else path)
        assert got == status, reply
        return reply

    def send(self, token, path, **body):
        return self.request(token, "POST", path, json.dumps({key.rstrip("_"): body[key] for key in body}))

    def post(self, token, path, status=200, **body):
        got, reply = self.send(token, path, **body)
        assert got == status, reply
        return reply

    def pages(self, token, path, **parameters):
        page = {"next": ""}
        while page["next"] is not None:
            yield (page := self.get(token, path, cursor=page["next"], **parameters))

    def items(self, token, path, **parameters):
        return [item for page in self.pages(token, path, **parameters) for item in page["items"]]
