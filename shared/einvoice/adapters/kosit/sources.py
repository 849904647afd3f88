"""Where the terms of an invoice come from when it is made of a posting, and so what gets it going again."""

from enum import Enum

from einvoice.domain.event import DocumentKey
from einvoice.domain.finding import Remedy

_COMPANY = "companies.{company}"
_LINE = "document.{type}Lines[]"
_VENDOR = f"{_COMPANY}.vendors.<payToVendorNumber>"


class Source(Enum):
    """The field of a sales document and, where it differs, of a purchase document, whose seller is the vendor."""

    NUMBER = ("document.number",)
    CURRENCY = ("document.currencyCode",)
    TYPE_CODE = ("documentType", f"{_COMPANY}.self_billing_type")
    BUYER_REFERENCE = ("extras.buyerReference",)
    TERMS = ("paymentTerms",)
    PERIOD = ("extras.periodEnd",)
    DELIVERY_DATE = ("extras.deliveryDate",)
    PREPAID = ("extras.prepaidAmount",)
    LOCAL_VAT = ("extras.taxAmountInLocalCurrency",)
    ATTACHMENTS = ("extras.attachments",)
    SELLER_NAME = (f"{_COMPANY}.name", "document.payToName")
    SELLER_CITY = (f"{_COMPANY}.city", "document.payToCity")
    SELLER_POST_CODE = (f"{_COMPANY}.post_code", "document.payToPostCode")
    SELLER_COUNTRY = (f"{_COMPANY}.country", "document.payToCountry")
    SELLER_VAT_ID = (f"{_COMPANY}.vat_id", f"{_VENDOR}.vat_id")
    SELLER_EMAIL = (f"{_COMPANY}.email", f"{_VENDOR}.email")
    CONTACT = (f"{_COMPANY}.contact", f"{_VENDOR}.contact")
    CONTACT_NAME = (f"{_COMPANY}.contact.name", f"{_VENDOR}.contact.name")
    CONTACT_PHONE = (f"{_COMPANY}.contact.phone", f"{_VENDOR}.contact.phone")
    CONTACT_EMAIL = (f"{_COMPANY}.contact.email", f"{_VENDOR}.contact.email")
    BUYER_NAME = ("document.billToName", f"{_COMPANY}.name")
    BUYER_CITY = ("document.billToCity", f"{_COMPANY}.city")
    BUYER_POST_CODE = ("document.billToPostCode", f"{_COMPANY}.post_code")
    BUYER_COUNTRY = ("document.billToCountry", f"{_COMPANY}.country")
    BUYER_VAT_ID = (f"{_COMPANY}.customers.<billToCustomerNumber>.vat_id", f"{_COMPANY}.vat_id")
    BUYER_EMAIL = (f"{_COMPANY}.customers.<billToCustomerNumber>.email", f"{_COMPANY}.email")
    SHIP_TO_CITY = ("document.shipToCity",)
    SHIP_TO_POST_CODE = ("document.shipToPostCode",)
    SHIP_TO_COUNTRY = ("document.shipToCountry",)
    IBAN = (f"{_COMPANY}.iban",)
    CREDITOR_ID = (f"{_COMPANY}.creditor_id",)
    MANDATE = (f"{_COMPANY}.customers.<billToCustomerNumber>.direct_debit",)
    VAT_SETUP = (f"{_COMPANY}.vat",)
    UNITS = (f"{_COMPANY}.units",)
    NET_TOTAL = ("document.totalAmountExcludingTax",)
    VAT_TOTAL = ("document.totalTaxAmount",)
    GROSS_TOTAL = ("document.totalAmountIncludingTax",)
    LINES = ("document.{type}Lines",)
    LINE_NAME = (f"{_LINE}.description",)
    LINE_QUANTITY = (f"{_LINE}.quantity",)
    LINE_PRICE = (f"{_LINE}.unitPrice", f"{_LINE}.unitCost")
    LINE_AMOUNT = (f"{_LINE}.amountExcludingTax",)
    LINE_NET = (f"{_LINE}.netAmount",)
    LINE_VAT = (f"{_LINE}.netTaxAmount",)
    LINE_RATE = (f"{_LINE}.taxPercent",)


def source_of(source: Source, posting: DocumentKey) -> tuple[str, Remedy]:
    template: str = source.value[-1 if posting.type.is_purchase else 0]
    remedies = {"companies": Remedy.REQUEUE, "extras": Remedy.NEW_EVENT, "paymentTerms": Remedy.NEW_EVENT}
    remedy = remedies.get(template.partition(".")[0], Remedy.CORRECTION)
    return template.format(company=posting.company, type=posting.type), remedy
