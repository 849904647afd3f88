"""The admin function: the JSON API under /api, and the Document Status page."""

from typing import Any

from einvoice.bootstrap import Stack
from einvoice.entrypoints.admin import api, pages
from einvoice.entrypoints.admin.call import Call
from einvoice.entrypoints.admin.routing import Site

_SITE = Site(api.routes, pages.routes)


def handle(stack: Stack, event: dict[str, Any], context: Any) -> dict[str, Any]:
    return _SITE.answer(Call(stack, event, context))
