import time
from collections import namedtuple
from html.parser import HTMLParser
from threading import Event
from types import SimpleNamespace

import pytest
from jinja2 import BytecodeCache

from hermes_hookspecs import Brief, Ceiling, Description, Ending, hookimpl
from hermes_web.app import create_app
from hermes_web.office import Office

Form = namedtuple("Form", "action fields")


class Page(HTMLParser):
    """A reply, as a browser would see it."""

    def __init__(self, response):
        super().__init__()
        self.status, self.html = response.status_code, response.text
        self.address = response.request.full_path
        self.elements, self.links, self.forms, self._words, self._link = [], [], [], [], None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, given := dict(attributes)))
        if tag == "a":
            self.links.append(link := [given["href"], ""])
            self._link = link
        elif tag == "form" and given.get("method") == "post":
            self.forms.append(Form(given["action"], {}))
        elif tag == "input" and given.get("type") == "hidden" and self.forms:
            self.forms[-1].fields[given["name"]] = given["value"]
        if tag in ("dt", "dd", "td", "small", "div"):
            self._words.append(" ")

    def handle_endtag(self, tag):
        self._link = None if tag == "a" else self._link

    def handle_data(self, data):
        self._words.append(data)
        if self._link:
            self._link[1] += data

    def link(self, words):
        return next(address for address, text in self.links if words in text)

    def form(self, words):
        return next(form for form in self.forms if words in form.action)

    def ids(self, prefix):
        found = (given.get("id", "") for _, given in self.elements)
        return [each.removeprefix(prefix) for each in found if each.startswith(prefix)]


class Compiled(BytecodeCache):
    """Spares each test the compiling of the templates."""

    codes = {}  # noqa: RUF012

    def load_bytecode(self, bucket):
        bucket.code = self.codes.get(bucket.key)

    def dump_bytecode(self, bucket):
        self.codes[bucket.key] = bucket.code


class Site:
    def __init__(self, hermes, online):
        self.office = Office(hermes.host, online)
        self.app = create_app(self.office)
        self.app.jinja_env.bytecode_cache = Compiled()
        self.path = self.office.door.path
        self.client = self.app.test_client()
        self.client.get(self.office.door.entrance)

    def get(self, address="/"):
        address = self.path + address.removeprefix(self.path)
        with self.client.get(address, follow_redirects=True) as response:
            return Page(response)

    def send(self, form, wait=True, **more):
        """Submit a form, and return the page that it leads to."""
        origin = {"Origin": "http://localhost"}
        response = self.client.post(form.action, data=form.fields | more, headers=origin)
        if wait:
            self.settle()
        return self.get(response.location) if response.location else Page(response)

    def settle(self):
        deadline = time.monotonic() + 60
        while self.office.errands.are_going_on():
            assert time.monotonic() < deadline
            time.sleep(0.005)


@pytest.fixture
def site(hermes):
    """The pages, started with --online."""
    site = Site(hermes, online=True)
    yield site
    site.office.errands.end()


@pytest.fixture
def offline(hermes):
    return Site(hermes, online=False)


@pytest.fixture
def waiting(hermes):
    """Starts a turn that waits to write a file."""

    def start(content="new\n", **how):
        hermes.employee("ada", connectors=["workspace"], permissions={"ask": ["workspace_write"]})
        hermes.model.call("workspace_write", path="a.txt", content=content)
        request = {"employee": "ada", "goal": "Write it."}
        return hermes.host().start("turn", request, online=True, **how)

    return start


@pytest.fixture
def job(hermes):
    """A kind of job that the pages know nothing of. A test sets its `work` and `description`."""
    kind = SimpleNamespace(description=Description(), at_work=Event())
    kind.work = lambda desk: Ending("blocked", "it is stuck")
    kind.plan = lambda request: Brief(request["goal"], "crew", ".", Ceiling(1, 10**6, 60))
    kind.describe = lambda run: kind.description
    kind.start = lambda goal="Dig.": hermes.host().start("dig", {"goal": goal}, online=True)
    hermes.use("job:dig", SimpleNamespace(hermes_job=hookimpl(lambda: kind)))
    return kind
