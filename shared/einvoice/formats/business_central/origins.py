"""Where in the event or the setup a business term of a posting came from."""

from einvoice.formats.business_central.posting import Posting

_OF_LINES = {
    "BT-129": "quantity",
    "BT-130": "unit_of_measure_code",
    "BT-131": "amount_excluding_tax",
    "BT-136": "discount_amount",
    "BT-146": "unit_price",
    "BT-151": "tax_code",
    "BT-152": "tax_percent",
    "BT-153": "description",
    "BT-154": "description2",
}
_OF_HEADER = {
    "BT-1": "number",
    "BT-2": "invoice_date",
    "BT-5": "currency_code",
    "BT-9": "due_date",
    "BT-13": "external_document_number",
    "BT-25": "invoice_number",
    "BT-92": "discount_amount",
    "BT-107": "discount_amount",
    "BT-106": "total_amount_excluding_tax",
    "BT-109": "total_amount_excluding_tax",
    "BT-116": "total_amount_excluding_tax",
    "BT-110": "total_tax_amount",
    "BT-117": "total_tax_amount",
    "BT-112": "total_amount_including_tax",
    "BT-115": "total_amount_including_tax",
}
_OF_EXTRAS = {
    "BT-10": "buyer_reference",
    "BT-72": "delivery_date",
    "BT-73": "period_start",
    "BT-74": "period_end",
    "BT-111": "tax_amount_in_local_currency",
    "BT-113": "prepaid_amount",
}
_OF_SELLER = {"BT-31": "vat_id", "BT-41": "contact.name", "BT-42": "contact.phone", "BT-43": "contact.email"}


def origin(posting: Posting, term: str, line: str | None) -> str | None:
    """`line` is the invoice line's identifier, which is its position among the billed lines."""
    if term in _OF_LINES and line and line.isdecimal() and 0 < int(line) <= len(posting.billed):
        return posting.billed[int(line) - 1].posted.at(_OF_LINES[term])
    if term in _OF_HEADER:
        return posting.header.at(_OF_HEADER[term])
    if term in _OF_EXTRAS:
        return posting.extras.at(_OF_EXTRAS[term])
    if term in _OF_SELLER:
        return f"{posting.partner_key if posting.type.is_purchase else posting.company_key}.{_OF_SELLER[term]}"
    return "documentType" if term == "BT-3" else None
