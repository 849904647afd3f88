"""The check against the XML schema."""

import re
from functools import cache
from threading import Lock

from lxml import etree

from einvoice.adapters.kosit.hit import SCHEMA, Hit
from einvoice.adapters.kosit.places import Places
from einvoice.domain.finding import Severity
from einvoice.official import DATA

_NAMESPACE = re.compile(r"\{[^{}' ]*:[^{}' ]*\}")
_ONE_ERROR_LOG = Lock()  # lxml keeps the errors of a check on the schema, which threads share


def schema_hits(path: str, root: etree._Element, places: Places) -> list[Hit]:
    with _ONE_ERROR_LOG:
        schema = _schema(path)
        if schema.validate(root):
            return []
        errors = list(schema.error_log)
    return [Hit(SCHEMA, Severity.ERROR, _NAMESPACE.sub("", error.message), places.at(error.path)) for error in errors]


@cache
def _schema(path: str) -> etree.XMLSchema:
    return etree.XMLSchema(file=str(DATA / path))
