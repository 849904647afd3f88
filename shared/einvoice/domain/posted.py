"""A line of the ERP's list of posted documents."""

from typing import Annotated

from msgspec import Meta

from einvoice.domain.terms import DocumentType
from einvoice.domain.value import Value

LONGEST_NUMBER = 200


class Posted(Value, forbid_unknown_fields=True):
    number: Annotated[str, Meta(pattern=r"\S", max_length=LONGEST_NUMBER)]
    company: str | None = None  # None is any
    types: tuple[DocumentType, ...] = ()  # none is any; an ERP's "Invoice" may be a sales or a service invoice
