"""The code lists that the official rules check against."""

from functools import cache
from typing import Literal

from einvoice.official import DATA

CodeList = Literal["unit", "currency", "country", "vatex", "vat_category", "mime", "eas"]


@cache
def code_list(name: CodeList) -> frozenset[str]:
    return frozenset((DATA / "codes" / f"{name}.txt").read_text("utf-8").split())
