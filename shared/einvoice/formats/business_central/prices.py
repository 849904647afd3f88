"""Net prices for lines that were posted with VAT in their prices."""

from decimal import ROUND_HALF_UP, Decimal

from einvoice.formats.kinds import CENT

# The ERP rounds the gross amount, the discount and the VAT, and carries remainders from line to line.
_ROUNDINGS = 5
_MOST_DIGITS = 27  # what the default context can quantize

# Those without a minor unit in ISO 4217, and those whose minor unit is out of use.
IN_WHOLE_UNITS = frozenset("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF HUF IDR TWD".split())  # noqa: SIM905


def rounding_step(currency: str) -> Decimal:
    """The coarsest to which an ERP rounds amounts in this currency."""
    return Decimal(1) if currency in IN_WHOLE_UNITS else CENT


def cents(amount: Decimal) -> Decimal:
    """Half a cent rounds away from zero, as in the ERP."""
    return amount.quantize(CENT, ROUND_HALF_UP)


def without_vat(gross: Decimal, rate: Decimal) -> Decimal:
    return gross * 100 / (100 + rate)


def net_price(gross_price: Decimal, rate: Decimal, quantity: Decimal, extended: Decimal, currency: str) -> Decimal:
    """The price with the fewest digits that, times the quantity, gives `extended`.

    Where more than rounding parts the gross price from the line's amount, no price is made up to hide that.
    """
    price = without_vat(gross_price, rate)
    if quantity and abs(quantity * price - extended) <= _ROUNDINGS * rounding_step(currency):
        fitting = extended / quantity
        for places in range(2, _MOST_DIGITS - max(price.adjusted(), fitting.adjusted(), 0)):
            for exact in (price, fitting):
                candidate = exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
                if abs(quantity * candidate - extended) < CENT / 2:
                    return candidate
    short = cents(price)
    return short if short == price else price.quantize(Decimal("0.00001"), ROUND_HALF_UP)
