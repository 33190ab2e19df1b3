"""Puts the pages together."""

from secrets import token_hex

from flask import Flask, g, request
from jinja2 import StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.text import excerpt
from hermes_host.terminal import wording

from . import diffs, figures, text
from .door import seal
from .folding import fold
from .office import Office
from .pages import automations, decisions, employees, fleet, memory, runs, today
from .rendering import here, page


def create_app(office: Office) -> Flask:
    app = Flask(__name__, static_url_path=f"{office.door.path}/static")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = 86_400  # the path is new at each start
    for module in (today, runs, decisions, employees, memory, automations, fleet):
        app.register_blueprint(module.pages, url_prefix=office.door.path)
    _furnish(app, office)

    @app.before_request
    def enter() -> Response | None:
        if answer := office.door.check():
            return answer
        g.office, g.host, g.warnings, g.folded = office, office.host, [], {}
        g.errand = office.errands.get(request.args.get("errand", ""))
        # Before anything is read, so that a page which misses the end goes on updating.
        g.is_awaited = g.errand and not g.errand.ended.is_set()
        return None

    @app.errorhandler(Exception)
    def apologise(error: Exception) -> tuple[str, int]:
        if "office" not in g:  # it was not let in, and a page would tell it the path
            return "Hermes cannot read that request.", 400
        if isinstance(error, HTTPException):
            title, why, status = error.name, error.description, error.code or 500
        else:
            title, why = "This cannot be shown", office.explain(error)
            status = 400 if isinstance(error, InvalidInput) else 500
        return page("error.html", title=title, why=why), status

    app.after_request(seal)
    return app


def _furnish(app: Flask, office: Office) -> None:
    app.jinja_options = {
        "finalize": text.harmless,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        office=office, fold=fold, here=here, nonce=token_hex, wording=wording
    )
    app.jinja_env.filters.update(
        arguments=text.arguments,
        cost=figures.cost,
        counted=wording.counted,
        duration=figures.duration,
        exact=text.exact,
        excerpt=excerpt,
        files=diffs.files,
        gist=text.gist,
        headline=text.headline,
        last_words=text.last_words,
        number="{:,}".format,
        usd=figures.usd,
        when=figures.when,
    )
