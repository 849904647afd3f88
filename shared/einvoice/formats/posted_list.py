"""The ERP's list of posted numbers: CSV as a spreadsheet saves it, or JSON."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import islice, pairwise

from charset_normalizer import from_bytes
from msgspec.structs import replace

from einvoice.domain.finding import quote
from einvoice.domain.posted import LONGEST_NUMBER, Posted
from einvoice.domain.terms import DocumentType

LARGEST_LIST = 100_000_000

_DELIMITERS = ";\t,|"
_MOST_TITLE_ROWS = 50
_HEADINGS = {
    "number": (
        *("number", "documentno", "documentnumber", "belegnr", "belegnummer"),
        *("no", "nr", "nummer"),
        *("invoiceno", "invoicenumber", "rechnungsnr", "rechnungsnummer", "rechnungnr", "renr"),
        *("creditmemono", "gutschriftsnr", "gutschriftsnummer"),
    ),
    "company": ("company", "companyname", "mandant", "mandantenname"),
    "type": ("documenttype", "belegart", "belegtyp"),
}
_INVOICES = (DocumentType.SALES_INVOICE, DocumentType.SERVICE_INVOICE)
_CREDIT_MEMOS = tuple(kind for kind in DocumentType if kind.is_credit_memo)
_TYPES = {
    **{kind.lower(): (kind,) for kind in DocumentType},
    **dict.fromkeys(("invoice", "rechnung"), _INVOICES),
    **dict.fromkeys(("creditmemo", "gutschrift"), _CREDIT_MEMOS),
    "verkaufsrechnung": (DocumentType.SALES_INVOICE,),
    "verkaufsgutschrift": (DocumentType.SALES_CREDIT_MEMO,),
    "servicerechnung": (DocumentType.SERVICE_INVOICE,),
    "servicegutschrift": (DocumentType.SERVICE_CREDIT_MEMO,),
    "einkaufsgutschrift": (DocumentType.PURCHASE_CREDIT_MEMO,),
}
_TOTALS = ("summe", "gesamt", "gesamtsumme", "gesamtergebnis", "ergebnis", "total", "grandtotal", "sum")
_ANOTHER_LIST = "starts another list, with other columns. Give each list a file of its own."
_DIGIT = re.compile(r"\d")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # the two ways to make a spreadsheet keep zeros


class PostedListError(Exception):
    """The message names the place and the fix."""


def read_posted(raw: bytes, column: str | None = None) -> list[Posted]:
    """Each document once, in the file's order. `column` is the heading of the numbers, if it is an unusual one."""
    if len(raw) > LARGEST_LIST:
        raise PostedListError(f"it has more than {LARGEST_LIST:,} bytes. Export a shorter period.")
    decoded = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise PostedListError("it is not text. Save a workbook as CSV.")
    lines = _of_json(text, column) if text.lstrip().startswith(("[", "{")) else _of_csv(text, column)
    if not (posted := list(dict.fromkeys(lines))):
        raise PostedListError("it lists no numbers.")
    return posted


def _of_json(text: str, column: str | None) -> Iterator[Posted]:
    """A list of numbers or of objects, bare or under `value`, as Business Central's API returns it."""
    try:
        listed = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise PostedListError(f"its JSON is faulty: {error}.") from None
    if isinstance(listed, dict) and "@odata.nextLink" in listed:
        raise PostedListError("it is only one page of a list (@odata.nextLink). Join all pages into one array.")
    if not isinstance(items := listed.get("value") if isinstance(listed, dict) else listed, list):
        raise PostedListError("its JSON must be an array, or an object with the array under “value”.")
    context = str(listed.get("@odata.context")) if isinstance(listed, dict) else ""
    of_route = tuple(kind for kind in DocumentType if re.search(rf"[/#]{kind}s(\(.*\))?$", context))
    for position, item in enumerate(items, 1):
        named = item if isinstance(item, dict) else {column or "number": item}
        cells = [value if isinstance(value, str) else "" for value in named.values()]
        line = _line(cells, _columns(list(named), column), f"item {position}")
        if line is None:
            raise PostedListError(f"item {position} has no “{column or 'number'}”.")
        yield replace(line, types=line.types or of_route)


def _of_csv(text: str, column: str | None) -> Iterator[Posted]:
    try:
        delimiter, heading, columns = _layout(text, column)
        rows = csv.reader(StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        _check_title(list(islice(rows, heading)), column)
        for cells in rows:
            number = _cell(cells, columns["number"])
            if not _DIGIT.search(number) and "number" in (again := _columns(cells, column)):
                if again != columns:
                    raise PostedListError(f"line {rows.line_num} {_ANOTHER_LIST}")
            elif _plain(number) not in _TOTALS and (line := _line(cells, columns, f"line {rows.line_num}")):
                yield line
    except csv.Error as error:
        raise PostedListError(f"it is not CSV ({error}). Look for a quotation mark that is not closed.") from None


def _layout(text: str, column: str | None) -> tuple[str, int, dict[str, int]]:
    """The delimiter, the rows above the list, and its columns. A title may say "Nr.", so the widest heading wins."""
    headings = []
    for delimiter in _DELIMITERS:
        rows = csv.reader(StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        for number, cells in enumerate(islice(rows, _MOST_TITLE_ROWS), 1):
            if "number" in _columns(cells, column):
                headings.append((sum(1 for cell in cells if cell.strip()), delimiter, number, cells))
    if headings:
        _, delimiter, number, cells = max(headings, key=lambda heading: heading[0])
        # Beside "Rechnungsnr.", "Nr." may count the rows, or be the credit memo that corrects that invoice.
        if column is None and len(rivals := [cell for cell in cells if _plain(cell) in _HEADINGS["number"]]) > 1:
            raise PostedListError(f"the numbers may be under “{rivals[0]}” or “{rivals[1]}”. Name one with --column.")
        return delimiter, number, _columns(cells, column)
    first = next((line for line in text.splitlines() if line.strip()), "0")
    if column is None and not re.search(f"[{_DELIMITERS}]", text) and _DIGIT.search(first):
        return ";", 0, {"number": 0}
    wanted = f"“{column}”" if column else "such as “Nr.”, “Belegnr.” or “Number”"
    raise PostedListError(
        f"no column has a heading {wanted}. It begins “{quote(first)}”. Name the column with --column."
    )


def _columns(cells: Sequence[str], column: str | None) -> dict[str, int]:
    plain = [_plain(cell) for cell in cells]
    known = _HEADINGS | ({"number": (_plain(column),)} if column else {})
    places = {name: [plain.index(each) for each in headings if each in plain] for name, headings in known.items()}
    return {name: found[0] for name, found in places.items() if found}


def _check_title(rows: list[list[str]], column: str | None) -> None:
    """What stands above the heading is passed over, so it must not be a narrower list."""
    for above, below in pairwise(rows):
        if (at := _columns(above, column).get("number")) is not None and _DIGIT.search(_cell(below, at)):
            raise PostedListError(f"line {len(rows)} {_ANOTHER_LIST}")


def _cell(cells: Sequence[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def _line(cells: Sequence[str], columns: dict[str, int], place: str) -> Posted | None:
    values = {name: cells[at].strip() for name, at in columns.items() if at < len(cells)}
    if not (number := _number(values.get("number", ""), place)):
        return None
    kind = _plain(values.get("type", "").replace("_x0020_", ""))
    if kind and kind not in _TYPES:
        raise PostedListError(
            f"{place} has the document type “{quote(values['type'])}”. List invoices and credit memos only."
        )
    return Posted(number=number, company=values.get("company") or None, types=_TYPES.get(kind, ()))


def _number(cell: str, place: str) -> str:
    if _ROUNDED.fullmatch(cell):
        raise PostedListError(
            f"{place} has “{quote(cell)}”: a spreadsheet has rounded it. Format the column as text and export again."
        )
    if len(cell) > LONGEST_NUMBER:
        raise PostedListError(f"{place} has “{quote(cell)}”, which is too long for a number.")
    number = (dressed[1] or dressed[2] or "").strip() if (dressed := _AS_TEXT.fullmatch(cell)) else cell
    return number if _plain(number) else ""


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()
