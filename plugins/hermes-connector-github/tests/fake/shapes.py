"""Replies with every field that GitHub always sends. Those that nothing reads hold filler."""

from hashlib import sha1

NAME = "acme/shop"
WEB = f"https://forge.example/{NAME}"
API = f"https://api.forge.example/repos/{NAME}"
LOGIN = "ada"  # the token's
TIME = "2030-01-01T09:00:00Z"
TIMES = {"created_at": TIME, "updated_at": TIME}


def hash_of(text):
    return sha1(repr(text).encode()).hexdigest()


def filler(value, names, suffix=""):
    return {f"{name}{suffix}": value for name in names.split()}


def urls(names):
    return filler(API, names, "_url")


def links(names):
    return {"_links": filler({"href": API}, names)}


def node(number, page=""):
    return {"id": number, "node_id": "N", "url": API, "html_url": f"{WEB}{page}"}


def user(login):
    lists = "avatar events followers following gists organizations received_events repos starred"
    rest = {"login": login, "type": "User", "gravatar_id": "", "site_admin": False}
    return node(1) | urls(f"{lists} subscriptions") | rest


def profile():
    counts = filler(0, "followers following public_gists public_repos")
    unset = filler(None, "bio blog company email hireable location name")
    return user(LOGIN) | counts | unset | TIMES


def event(number, kind, label, actor, at):
    own = {"id": number, "node_id": "N", "url": API, "event": kind, "created_at": at}
    own |= {"label": {"name": label or "", "color": "ededed"}, "actor": user(actor)}
    return own | filler(None, "commit_id commit_url performed_via_github_app")


def repository(**more):
    return {
        **node(7),
        **urls("""archive assignees blobs branches clone collaborators comments commits compare
            contents contributors deployments downloads events forks git git_commits git_refs
            git_tags hooks issue_comment issue_events issues keys labels languages merges milestones
            mirror notifications pulls releases ssh stargazers statuses subscribers subscription svn
            tags teams trees"""),
        **filler(
            False,
            """archived disabled fork private has_discussions has_downloads has_issues
            has_pages has_projects has_wiki""",
        ),
        **filler(0, "forks forks_count open_issues open_issues_count size stargazers_count"),
        **filler(0, "watchers watchers_count"),
        **filler(None, "description homepage language license"),
        **filler(TIME, "created_at pushed_at updated_at"),
        "name": "shop",
        "full_name": NAME,
        "owner": user("acme"),
        "default_branch": "main",
        **more,
    }


def label(name):
    return _attached_label(name) | filler(None, "archived_at archived_by")


def _attached_label(name):
    own = {"id": int(hash_of(name)[:6], 16), "name": name, "description": f"Means {name}"}
    rest = {"node_id": "N", "url": API, "color": "ededed", "default": False}
    return own | rest


def _ticket(issue):
    return {
        **node(issue.number + 500, f"/{'pull' if issue.head else 'issues'}/{issue.number}"),
        **{key: getattr(issue, key) for key in ("number", "title", "body", "state", *TIMES)},
        **filler(None, "assignee closed_at milestone"),
        "user": user("ada"),
        "assignees": [user(login) for login in issue.assignees],
        "labels": [_attached_label(name) for name in issue.labels],
        "locked": False,
        "author_association": "NONE",
        "comments_url": API,
    }


def issue(issue):
    shape = _ticket(issue) | urls("events labels repository") | {"comments": len(issue.comments)}
    if issue.head:
        marker = urls("diff html patch") | {"url": API, "merged_at": issue.merged_at}
        shape |= {"pull_request": marker, "draft": issue.draft}
    return shape


def listed_pull(issue, branches):
    def end(branch):
        own = {"label": f"acme:{branch}", "ref": branch, "sha": branches[branch][0].sha}
        return own | {"repo": repository(), "user": user("acme")}

    return {
        **_ticket(issue),
        **urls("commits diff issue patch review_comment review_comments statuses"),
        **links("comments commits html issue review_comment review_comments self statuses"),
        **filler(None, "auto_merge merge_commit_sha"),
        "head": end(issue.head),
        "base": end(issue.base),
        "draft": issue.draft,
        "merged_at": issue.merged_at,
    }


def pull(issue, branches):
    return {
        **listed_pull(issue, branches),
        "labels": [label(name) for name in issue.labels],
        **filler(1, "additions changed_files commits deletions review_comments"),
        **filler(None, "mergeable merged_by"),
        "maintainer_can_modify": False,
        "mergeable_state": "unknown",
        "comments": len(issue.comments),
        "merged": bool(issue.merged_at),
    }


def comment(number, index, body):
    own = node(index, f"/issues/{number}#issuecomment-{index}")
    return own | TIMES | {"body": body, "user": user(LOGIN), "issue_url": API}


def review(number, index, body, state):
    return {
        "id": index,
        "node_id": "N",
        "body": body,
        "state": state,
        "user": user(LOGIN),
        "html_url": f"{WEB}/pull/{number}#pullrequestreview-{index}",
        "pull_request_url": API,
        "commit_id": hash_of(0),
        "author_association": "NONE",
        "submitted_at": TIME,
        **links("html pull_request"),
    }


def line_comment(index, path, line, body):
    return {
        **node(index),
        **TIMES,
        **links("html pull_request self"),
        **filler(hash_of(0), "commit_id original_commit_id"),
        "path": path,
        "line": line,
        "body": body,
        "user": user("cy"),
        "diff_hunk": "@@",
        "pull_request_review_id": 1,
        "pull_request_url": API,
        "author_association": "NONE",
    }


def change(filename, patch=None, previous=None):
    return {
        **urls("blob contents raw"),
        **filler(1, "additions changes deletions"),
        "filename": filename,
        "sha": hash_of(patch),
        "status": "modified",
        **({"patch": patch} if patch else {}),
        **({"previous_filename": previous, "status": "renamed"} if previous else {}),
    }


def commit(commit):
    person = {"name": "Ada", "email": "ada@example.com", "date": TIME}
    details = filler(person, "author committer") | {"message": commit.message, "url": API}
    details |= {"comment_count": 0, "tree": {"sha": commit.sha, "url": API}}
    return {
        "sha": commit.sha,
        "commit": details,
        "html_url": f"{WEB}/commit/{commit.sha}",
        "node_id": "N",
        "url": API,
        "comments_url": API,
        "parents": [],
        **filler(None, "author committer"),
    }


def entry(path, kind, content):
    return {
        "name": path.rpartition("/")[2],
        "path": path,
        "type": kind,
        "size": len(content),
        "sha": hash_of(content),
        "url": API,
        "html_url": f"{WEB}/blob/main/{path}",
        **urls("download git"),
        "_links": filler(API, "git html self"),
    }


def status(name, state):
    own = {
        "context": name,
        "state": state,
        "description": None,
        "target_url": "https://ci.example/1",
    }
    return (
        own
        | TIMES
        | {"id": int(hash_of(own)[:6], 16), "node_id": "N", "url": API, "avatar_url": None}
    )


def check_run(name, conclusion):
    output = {"title": f"Of {name}", "annotations_count": 0, "annotations_url": API}
    return {
        **node(1, "/runs/1"),
        **filler(None, "app check_suite details_url external_id started_at"),
        "name": name,
        "head_sha": hash_of(0),
        "pull_requests": [],
        "conclusion": conclusion,
        "completed_at": conclusion and TIME,
        "status": "completed" if conclusion else "in_progress",
        "output": output | filler(None, "summary text"),
    }
