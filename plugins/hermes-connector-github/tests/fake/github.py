"""The repository acme/shop, with GitHub's habits."""

import re
import shlex
from base64 import encodebytes
from dataclasses import dataclass, field
from urllib.parse import unquote

from . import shapes
from .server import Refusal, Reply, Server

ROUTES = []


def route(method, pattern):
    return lambda handler: ROUTES.append((method, pattern, handler))


@dataclass
class Issue:
    number: int
    title: str
    body: str | None = None
    state: str = "open"
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    head: str = ""  # a branch, if it is a pull request
    base: str = "main"
    draft: bool = False
    merged_at: str | None = None
    reviews: list = field(default_factory=list)  # (body, state)
    line_comments: list = field(default_factory=list)  # (path, line, body)
    events: list = field(default_factory=list)
    created_at: str = shapes.TIME
    updated_at: str = shapes.TIME


@dataclass
class Commit:
    message: str
    changes: list = field(default_factory=list)  # (path, patch, previous path)

    @property
    def sha(self):
        return shapes.hash_of(self.message)


class GitHub(Server):
    def __init__(self):
        super().__init__()
        self.issues = {}
        self.labels = ["bug", "good first issue", "area/ui"]
        self.may_label = True
        self.branches = {"main": [Commit("Begin")]}  # newest first
        self.files = {}
        self.links = {}
        self.statuses = {}
        self.check_runs = {}

    def add(self, title, **fields):
        issue = self.issues[len(self.issues) + 1] = Issue(len(self.issues) + 1, title, **fields)
        issue.created_at = issue.updated_at = self.time
        return issue

    @property
    def time(self):
        return f"{self.now:%Y-%m-%dT%H:%M:%SZ}"

    def record(self, issue, event, label=None, actor=shapes.LOGIN):
        number = 1 + sum(len(each.events) for each in self.issues.values())
        issue.events.append(shapes.event(number, event, label, actor, self.time))
        issue.updated_at = self.time

    def push(self, branch, message, *changes):
        self.branches[branch] = [Commit(message, changes), *self.branches.get(branch, [])]
        for pull in (each for each in self.issues.values() if each.head == branch):
            pull.updated_at = self.time
        return self.branches[branch][0]

    def route(self, request):
        path = re.sub(f"^/repos/{shapes.NAME}|^/repositories/7", "~", request.path)
        for method, pattern, handler in ROUTES:
            if request.method == method and (match := re.fullmatch(pattern, path)):
                try:
                    parts = [
                        self.issues[int(part)] if name == "number" else unquote(part)
                        for name, part in match.groupdict().items()
                    ]
                    return handler(self, request, *parts)
                except KeyError:
                    break
        raise Refusal(404, "Not Found")

    def listing(self, request, items, wrap=list):
        path = request.path.replace(f"/repos/{shapes.NAME}", "/repositories/7")
        return self.page(request, list(items), path, wrap)

    def newest(self, state, labels=()):
        issues = (each for each in reversed(self.issues.values()) if state in (each.state, "all"))
        return [each for each in issues if {*labels} <= {*each.labels}]

    def history(self, ref):
        for name, commits in self.branches.items():
            for index, commit in enumerate(commits):
                if ref == name or (len(ref) > 6 and commit.sha.startswith(ref)):
                    return commits[index:]
        raise Refusal(404, "Not Found")

    def apply(self, issue, labels, actor=shapes.LOGIN):
        if self.may_label:  # otherwise they are dropped in silence
            self.labels += [each for each in labels if each not in self.labels]
            for label in (each for each in labels if each not in issue.labels):
                issue.labels.append(label)
                self.record(issue, "labeled", label, actor)


ISSUE, PULL, COMMIT = (
    r"~/issues/(?P<number>\d+)",
    r"~/pulls/(?P<number>\d+)",
    r"~/commits/(?P<sha>\w+)",
)


@route("GET", "~")
def get_repository(github, request):
    return Reply(200, shapes.repository(network_count=0, subscribers_count=0))


@route("GET", "/user")
def get_user(github, request):
    return Reply(200, shapes.profile())


@route("GET", f"{ISSUE}/events")
def list_events(github, request, issue):
    return github.listing(request, issue.events)


@route("GET", "~/labels")
def list_labels(github, request):
    return github.listing(request, map(shapes.label, github.labels))


@route("GET", "~/issues")
def list_issues(github, request):
    labels = filter(None, request.query.get("labels", "").split(","))
    issues = github.newest(request.query.get("state", "open"), list(labels))
    issues = (each for each in issues if each.updated_at > request.query.get("since", ""))
    return github.listing(request, map(shapes.issue, issues))


@route("GET", "/search/issues")
def search(github, request):
    terms = shlex.split(request.query["q"])
    words = re.findall(r' "([^"]*)"', request.query["q"])
    state = "open" if "state:open" in terms else "closed" if "state:closed" in terms else "all"
    found = [
        shapes.issue(each) | {"score": 1, "body": each.body or ""}
        for each in github.newest(state, re.findall(r' label:"([^"]*)"', request.query["q"]))
        if bool(each.head) == ("is:pull-request" in terms)
        and all(word.lower() in f"{each.title} {each.body}".lower() for word in words)
    ]
    about = {"total_count": len(found), "incomplete_results": False, "search_type": "lexical"}
    return github.listing(request, found, lambda items: about | {"items": items})


@route("POST", "~/issues")
def create_issue(github, request):
    issue = github.add(request.body["title"], body=request.body["body"] or None)
    github.apply(issue, request.body["labels"])
    return Reply(201, shapes.issue(issue))


@route("GET", ISSUE)
def get_issue(github, request, issue):
    return Reply(200, shapes.issue(issue))


@route("PATCH", ISSUE)
def edit_issue(github, request, issue):
    issue.state, issue.updated_at = request.body["state"], github.time
    return Reply(200, shapes.issue(issue))


@route("GET", f"{ISSUE}/comments")
def list_comments(github, request, issue):
    comments = (shapes.comment(issue.number, *each) for each in enumerate(issue.comments, 1))
    return github.listing(request, comments)


@route("POST", f"{ISSUE}/comments")
def add_comment(github, request, issue):
    issue.comments.append(request.body["body"])
    return Reply(201, shapes.comment(issue.number, len(issue.comments), issue.comments[-1]))


@route("POST", f"{ISSUE}/labels")
def add_labels(github, request, issue):
    github.apply(issue, request.body["labels"])
    return Reply(200, [shapes.label(each) for each in issue.labels])


@route("DELETE", f"{ISSUE}/labels/(?P<name>[^/]+)")
def remove_label(github, request, issue, name):
    issue.labels.remove(name)
    github.record(issue, "unlabeled", name)
    return Reply(200, [shapes.label(each) for each in issue.labels])


@route("GET", "~/pulls")
def list_pulls(github, request):
    pulls = (each for each in github.newest(request.query.get("state", "open")) if each.head)
    return github.listing(request, (shapes.listed_pull(each, github.branches) for each in pulls))


@route("POST", "~/pulls")
def open_pull(github, request):
    if any(each.head == request.body["head"] for each in github.newest("open")):
        fault = {"resource": "PullRequest", "code": "custom", "message": "One already exists."}
        raise Refusal(422, "Validation Failed", errors=[fault])
    return Reply(201, shapes.pull(github.add(**request.body), github.branches))


@route("GET", PULL)
def get_pull(github, request, pull):
    return Reply(200, shapes.pull(pull, github.branches))


@route("GET", f"{PULL}/files")
def list_files(github, request, pull):
    changes = (change for commit in github.branches[pull.head] for change in commit.changes)
    return github.listing(request, (shapes.change(*each) for each in changes))


@route("GET", f"{PULL}/reviews")
def list_reviews(github, request, pull):
    reviews = (shapes.review(pull.number, n, *each) for n, each in enumerate(pull.reviews, 1))
    return github.listing(request, reviews)


@route("POST", f"{PULL}/reviews")
def add_review(github, request, pull):
    states = {"COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
    pull.reviews.append((request.body["body"], states[request.body["event"]]))
    return Reply(200, shapes.review(pull.number, len(pull.reviews), *pull.reviews[-1]))


@route("GET", f"{PULL}/comments")
def list_line_comments(github, request, pull):
    comments = (shapes.line_comment(n, *each) for n, each in enumerate(pull.line_comments, 1))
    return github.listing(request, comments)


@route("GET", "~/commits")
def list_commits(github, request):
    commits = github.history(request.query.get("sha", "main"))
    if path := request.query.get("path"):
        commits = [each for each in commits if any(change[0] == path for change in each.changes)]
    return github.listing(request, map(shapes.commit, commits))


@route("GET", COMMIT)
def get_commit(github, request, sha):
    commit = github.history(sha)[0]
    changes = (shapes.change(*each) for each in commit.changes)
    return github.listing(request, changes, lambda files: shapes.commit(commit) | {"files": files})


@route("GET", f"{COMMIT}/status")
def get_status(github, request, sha):
    statuses = [shapes.status(*each) for each in github.statuses.items()]
    about = {"state": "pending", "sha": sha, "total_count": len(statuses), "url": shapes.API}
    about |= {"repository": shapes.repository(), "commit_url": shapes.API}
    return github.listing(request, statuses, lambda items: about | {"statuses": items})


@route("GET", f"{COMMIT}/check-runs")
def list_check_runs(github, request, sha):
    runs = [shapes.check_run(*each) for each in github.check_runs.items()]
    return github.listing(
        request, runs, lambda some: {"total_count": len(runs), "check_runs": some}
    )


@route("GET", "~/contents/(?P<folder>.*)")
def list_folder(github, request, folder):
    github.history(request.query.get("ref", "main"))
    prefix, entries = f"{folder}/".lstrip("/"), {}
    for path, content in (github.files | github.links).items():
        if path.startswith(prefix):
            name, deeper, _ = path.removeprefix(prefix).partition("/")
            kind = "dir" if deeper else "symlink" if path in github.links else "file"
            entries[name] = shapes.entry(prefix + name, kind, "" if deeper else content)
    if not entries:
        raise Refusal(404, "Not Found")
    return Reply(200, list(entries.values())[:1000])


@route("GET", r"~/git/blobs/(?P<sha>\w+)")
def get_blob(github, request, sha):
    contents = (github.files | github.links).values()
    data = {shapes.hash_of(each): each for each in contents}[sha].encode()
    about = {"sha": sha, "url": shapes.API, "node_id": "N", "size": len(data)}
    return Reply(200, about | {"content": encodebytes(data).decode(), "encoding": "base64"})
