"""CSV that a German Excel opens by double click, and in which text stays text."""

import csv
from collections.abc import Iterable, Sequence
from decimal import Decimal
from io import StringIO

_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


def spreadsheet(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    out = StringIO()
    writer = csv.writer(out, delimiter=";", quoting=csv.QUOTE_ALL)
    writer.writerow(headings)
    writer.writerows(map(_cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _cell(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}".replace(".", ",")
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) or text.startswith(("\t", "\r", "\n")) else text
