"""Reading every page and picture that the review app links to."""

import html
import re
from types import SimpleNamespace

from fastapi.testclient import TestClient

from pardus.web.app import create_app
from pardus.web.host import Visitor


def crawl(workspace, project):
    """Return each address's text, having checked that all of them load."""
    visitor = Visitor("tester", frozenset(("upload", "read", "review", "admin")), project)
    host = SimpleNamespace(authenticate=lambda _: visitor)
    browser = TestClient(create_app(workspace, host), cookies={"pardus-0": "secret"})
    pages, todo = {}, [f"/p/{project}/"]
    while todo:
        if (address := todo.pop()) not in pages:
            reply = browser.get(address)
            assert reply.status_code == 200, f"{address}: {reply.text}"
            pages[address] = reply.text if "html" in reply.headers["content-type"] else ""
            links = re.findall(r'(?:href|src)="(/p/[^"#]*)', pages[address])
            todo += [html.unescape(link) for link in links if "/exports/" not in link]
    return pages
