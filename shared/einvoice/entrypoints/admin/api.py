"""The JSON API. docs/api.md describes each route."""

from http import HTTPStatus
from urllib.parse import unquote

from aws_lambda_powertools.event_handler import Response
from msgspec import json

from einvoice.domain.entry import entry_id
from einvoice.domain.event import DocumentKey
from einvoice.domain.setup import Setup
from einvoice.entrypoints.admin import representation as shown
from einvoice.entrypoints.admin.call import Call, converted
from einvoice.entrypoints.admin.orders import Order, act_on_entry
from einvoice.entrypoints.admin.problems import NO_SETUP, ProblemError, malformed
from einvoice.entrypoints.admin.routing import Answer, Routes
from einvoice.services.dossier import Action


def _json(value: object, status: int = HTTPStatus.OK) -> Answer:
    return Response(status, "application/json", json.encode(value).decode())


routes = Routes("/api", explain=lambda _, problem: _json({"error": problem.why.en}, problem.status))


@routes.reading("/overview")
def overview(call: Call) -> Answer:
    return _json(shown.of_overview(call.stack.overviews.current()) | {"caller": call.caller, "mayAct": call.may_act})


@routes.reading("/documents")
def document_by_query(call: Call) -> Answer:
    return entry(call, entry_id(call.parameters(DocumentKey)))


@routes.reading("/documents/[^/]+/[^/]+/.+")
def document_by_path(call: Call) -> Answer:
    """A number's slashes may come encoded or as they are."""
    company, kind, number = map(unquote, call.path.split("/", 5)[3:])
    return entry(call, entry_id(converted({"company": company, "type": kind, "number": number}, DocumentKey)))


@routes.reading("/entries/<entry>")
def entry(call: Call, entry: str) -> Answer:
    return _json(shown.of_dossier(call.stack.dossiers.of(entry)))


@routes.acting("/entries/<entry>/<action>")
def act(call: Call, entry: str, action: str) -> Answer:
    return _json(shown.of_entry(act_on_entry(call, entry, converted(action, Action))))


@routes.reading("/setup")
def setup(call: Call) -> Answer:
    control = call.stack.controls.current()
    if control.setup is None:
        raise ProblemError(HTTPStatus.NOT_FOUND, NO_SETUP)
    return _json({"version": control.setup_version, "setup": call.stack.controls.setup(control.setup)})


@routes.acting("/setup", "PUT")
def push_setup(call: Call) -> Answer:
    """The body is the setup itself, so `why` is a query parameter."""
    pushed, before = call.body(Setup), call.stack.controls.current()
    if not pushed.companies:
        raise malformed("the setup names no company")
    after = call.stack.operations.push_setup(pushed, call.operator(call.parameters(Order).why))
    return _json({"version": after.setup_version, "changed": after.setup != before.setup})
