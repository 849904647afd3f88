"""Seller and buyer: who they are, where they are, and how they are reached."""

from collections.abc import Iterator

from einvoice.domain.finding import Remedy
from einvoice.domain.invoice import Contact
from einvoice.domain.terms import Stage
from einvoice.formats import identifiers
from einvoice.formats.business_central.posting import PostedAddress, Posting
from einvoice.official.codes import code_list
from einvoice.rules.rule_set import Hit, RuleSet

rules = RuleSet[Posting](Stage.BUSINESS)


@rules.error(
    "BUS-SELF-BILLING",
    Remedy.REQUEUE,
    en="{field} is “{value}”, a vendor with whom no self-billing is agreed. If it is, add [{partner}] with email, "
    'vat_id and contact. For an ordinary vendor credit memo, set delivery = "none" there.',
    de="{field} ist „{value}“; mit diesem Kreditor ist kein Gutschriftverfahren vereinbart. Falls doch, bitte "
    '[{partner}] mit email, vat_id und contact anlegen. Für gewöhnliche Einkaufsgutschriften dort delivery = "none".',
)
def self_billing_is_agreed(posting: Posting) -> Iterator[Hit]:
    if posting.lacks_agreement:
        header = posting.header
        yield Hit(header.at("bill_to_customer_number"), header.partner_number or "", partner=posting.partner_key)


@rules.error(
    "BUS-VENDOR-TAX-ID",
    Remedy.REQUEUE,
    "BT-31",
    en="The vendor is the seller of a self-billed document, and needs a VAT ID or a tax number. "
    "Set {field}, or tax_number beside it.",
    de="Im Gutschriftverfahren ist der Kreditor der Verkäufer und braucht eine USt-IdNr. oder Steuernummer. "
    "Bitte {field} eintragen, oder daneben tax_number.",
)
def vendor_is_known_to_the_tax_office(posting: Posting) -> Iterator[Hit]:
    if posting.vendor and not (posting.vendor.vat_id or posting.vendor.tax_number):
        yield Hit(f"{posting.partner_key}.vat_id")


@rules.error(
    "BUS-PARTNER",
    Remedy.CORRECTION,
    en="{field} is blank, and an invoice must give the name and address of both parties. Fill it in the ERP.",
    de="{field} ist leer, eine Rechnung muss aber Name und Anschrift beider Seiten nennen. Bitte im ERP füllen.",
)
def partner_has_name_and_address(posting: Posting) -> Iterator[Hit]:
    if not posting.header.partner_name:
        yield Hit(posting.header.at("bill_to_name"))
    if not posting.partner_address:
        yield Hit(posting.header.at("bill_to_address_line1"))


@rules.error(
    "BUS-COUNTRY",
    Remedy.CORRECTION,
    en="{field} is “{value}”, which is no country of ISO 3166. Use its two letters, such as DE, in the ERP.",
    de="{field} ist „{value}“ und damit kein Land nach ISO 3166. Bitte im ERP die zwei Buchstaben verwenden, etwa DE.",
)
def countries_are_iso(posting: Posting) -> Iterator[Hit]:
    for place in _addresses(posting):
        if place.address.country not in code_list("country"):
            yield Hit(posting.header.at(f"{place.block}_country"), place.address.country)


@rules.error(
    "BUS-ADDRESS",
    Remedy.CORRECTION,
    en="{field} is blank, and XRechnung needs the city and post code of every address. "
    "Fill it in the ERP, or give this partner another format.",
    de="{field} ist leer, XRechnung verlangt aber Ort und Postleitzahl jeder Anschrift. "
    "Bitte im ERP füllen oder für diesen Partner ein anderes Format wählen.",
)
def addresses_are_whole(posting: Posting) -> Iterator[Hit]:
    for place in _addresses(posting) if posting.is_xrechnung else ():
        if place == posting.partner_address or not posting.delivery_is_a_note:
            yield from _gaps(posting, place)


@rules.warning(
    "BUS-DELIVERY-ADDRESS",
    "BG-15",
    en="{field} is blank, and XRechnung takes no delivery address without city and post code. "
    "The invoice gives this one as a note.",
    de="{field} ist leer, und XRechnung nimmt keine Lieferanschrift ohne Ort und Postleitzahl auf. "
    "Die Rechnung nennt sie deshalb in einer Bemerkung.",
)
def delivery_address_is_whole(posting: Posting) -> Iterator[Hit]:
    place = posting.delivery_address
    if place and posting.delivery_is_a_note and place != posting.partner_address:
        yield from _gaps(posting, place)


def _gaps(posting: Posting, place: PostedAddress) -> Iterator[Hit]:
    return (Hit(posting.header.at(f"{place.block}_{part}")) for part in place.gaps)


@rules.warning(
    "BUS-POST-CODE",
    en="{field} is “{value}”, but a German post code has five digits. A leading zero or the country may be missing.",
    de="{field} ist „{value}“, eine deutsche Postleitzahl hat aber fünf Ziffern. "
    "Vielleicht fehlt eine führende Null oder das Land.",
)
def german_post_codes_are_whole(posting: Posting) -> Iterator[Hit]:
    for place in _addresses(posting):
        code = place.address.post_code
        if place.address.country == "DE" and code and code.isdecimal() and len(code) != 5:
            yield Hit(posting.header.at(f"{place.block}_post_code"), code)


def _addresses(posting: Posting) -> list[PostedAddress]:
    return list(dict.fromkeys(filter(None, (posting.partner_address, posting.delivery_address))))


@rules.error(
    "BUS-SELLER-CONTACT",
    Remedy.REQUEUE,
    "BG-6",
    en="XRechnung needs a name, phone number and e-mail address for the seller's contact. {field} lacks: {lacking}.",
    de="XRechnung verlangt Name, Telefon und E-Mail eines Kontakts beim Verkäufer. In {field} fehlt: {lacking}.",
)
def seller_names_a_contact(posting: Posting) -> Iterator[Hit]:
    if posting.is_xrechnung and not posting.lacks_agreement:
        contact = (posting.vendor or posting.company).contact or Contact()
        if lacking := [part for part in ("name", "phone", "email") if not getattr(contact, part)]:
            key = posting.partner_key if posting.vendor else posting.company_key
            yield Hit(f"{key}.contact", lacking=", ".join(lacking))


@rules.error(
    "BUS-LEITWEG-ID",
    Remedy.NEW_EVENT,
    "BT-10",
    en="{field} is “{value}”, whose form or check digits are wrong. Compare it with the authority's order.",
    de="{field} ist „{value}“; Aufbau oder Prüfziffern stimmen nicht. Bitte mit dem Auftrag der Behörde vergleichen.",
)
def leitweg_id_has_its_check_digits(posting: Posting) -> Iterator[Hit]:
    if (ordered := posting.extras.leitweg_id) and not identifiers.leitweg_id(ordered):
        yield Hit(posting.extras.at("leitweg_id"), ordered)


@rules.error(
    "BUS-BUYER-REFERENCE",
    Remedy.REQUEUE,
    "BT-10",
    en="XRechnung needs a Leitweg-ID or a buyer reference, and the event has no {field}. Set one under [{partner}].",
    de="XRechnung verlangt eine Leitweg-ID oder Käuferreferenz, und das Ereignis hat kein {field}. "
    "Bitte unter [{partner}] eintragen.",
)
def has_buyer_reference(posting: Posting) -> Iterator[Hit]:
    extras = posting.extras
    if (
        posting.is_xrechnung
        and not posting.buyer_reference
        and extras.sound("leitweg_id")
        and not posting.lacks_agreement
    ):
        yield Hit(extras.at("buyer_reference"), partner=posting.partner_key)


@rules.warning(
    "BUS-OTHER-CUSTOMER",
    en="{field} is “{value}”, but the document bills “{billed}”. That customer's address and VAT ID are not used; "
    "send the bill-to customer.",
    de="{field} ist „{value}“, der Beleg geht aber an „{billed}“. Adresse und USt-IdNr. dieses Debitors bleiben "
    "unbeachtet; bitte den Rechnungsempfänger übergeben.",
)
def customer_is_the_one_billed(posting: Posting) -> Iterator[Hit]:
    card = posting.document.card
    if not card.describes(posting.header) and not posting.type.is_purchase:
        yield Hit(card.at("number"), card.number, billed=posting.header.partner_number or "")
