"""The immutable artifact of stage 4, and what stages 5 and 6 make of it."""

from einvoice.domain.finding import Finding
from einvoice.domain.invoice import Invoice
from einvoice.domain.terms import Format, Language
from einvoice.domain.value import Value

ARTIFACT_VERSION = 1


class Letterhead(Value):
    """What the PDF takes from the setup beyond the invoice itself."""

    logo: bytes | None = None
    from_buyer: bool = False  # a self-billed document is the buyer's letter to the seller


class Artifact(Value):
    """All that is needed to write XML and PDF. Nothing else may influence their bytes."""

    format_version: int
    invoice: Invoice
    format: Format
    language: Language = "de"
    letterhead: Letterhead = Letterhead()
    original: bytes | None = None  # a finished invoice's XML, as it came
    unchanged: bool = False  # `original` is the XML that goes out


class Rendition(Value):
    xml: bytes
    pdf: bytes
    findings: tuple[Finding, ...] = ()


class Verdict(Value):
    accepted: bool
    findings: tuple[Finding, ...]
    report: bytes  # XML
