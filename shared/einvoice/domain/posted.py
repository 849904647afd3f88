"""A line of the ERP's list of posted documents."""

import re
from typing import Annotated

from msgspec import Meta

from einvoice.domain.terms import DocumentType
from einvoice.domain.value import Value

LONGEST_NUMBER = 200
_FIGURE = re.compile(r"([0-9]+|[0-9]{1,3}(?:[.,'\s][0-9]{3})+)(?:[.,]00?)?")


class Posted(Value, forbid_unknown_fields=True):
    number: Annotated[str, Meta(pattern=r"\S", max_length=LONGEST_NUMBER)]
    company: str | None = None  # None is any
    types: tuple[DocumentType, ...] = ()  # none is any; an ERP's "Invoice" may be a sales or a service invoice

    @property
    def digits(self) -> str | None:
        """If a spreadsheet may have taken the number for a figure, and shown it as 4.711 or 4711,00."""
        figure = _FIGURE.fullmatch(self.number)
        return re.sub(r"\D", "", figure[1]) if figure else None
