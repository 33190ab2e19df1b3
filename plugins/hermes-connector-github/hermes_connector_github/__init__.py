"""Issues, pull requests and files of one GitHub repository.

settings, origin   which repository, and with which token
reading, writing   the tools
posting, own       each write only once; notes of what the tools wrote
events             polling
labels, paths      what the model may name
showing            what it is shown
github, gitea      the requests; gitea.py holds only what differs
records            the replies, typed
api                paging, rate limits and errors
"""

import time
from functools import partial

from pydantic import BaseModel

from hermes_hookspecs import Connector, Notes, Workspace, hookimpl

from .api import Api, Clock
from .events import EVENTS, poll
from .gitea import Gitea
from .github import GitHub
from .origin import origin_repository
from .own import Own
from .reading import reading_tools
from .settings import Settings
from .writing import writing_tools

HERMES_CONTRACT = 1


@hookimpl
def hermes_settings() -> type[BaseModel]:
    return Settings


@hookimpl
def hermes_connector(
    name: str, workspace: Workspace, notes: Notes, settings: Settings
) -> Connector:
    return connector(name, workspace, notes, settings, time)


def connector(
    name: str, workspace: Workspace, notes: Notes, settings: Settings, clock: Clock
) -> Connector:
    """Bind the tools to one repository. Nothing is sent until one of them is called."""
    token = settings.token(name)
    repository = settings.repository or origin_repository(workspace.root, settings.base_url, name)
    kind = Gitea if settings.base_url.endswith("/api/v1") else GitHub
    api = Api(settings.base_url, token, settings.token_env, kind.WRITE_PAUSE_SECONDS, clock)
    forge = kind(api, repository, settings.web_address(repository))
    own = Own(forge, notes)
    tools = [*reading_tools(forge, workspace), *writing_tools(forge, own, clock)]
    return Connector(tools, address=forge.address, events=EVENTS, poll=partial(poll, forge, own))
