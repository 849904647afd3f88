"""The check against the Schematron rules, in the forms that the build compiled them to."""

from collections.abc import Iterable

from lxml import etree

from einvoice.adapters.kosit.hit import PROCESSING_ERROR, Hit
from einvoice.adapters.kosit.saxon import Document, EvaluationError
from einvoice.domain.finding import Severity
from einvoice.official import DATA
from einvoice.official.release import RuleFile


def rule_hits(files: Iterable[RuleFile], document: Document, root: etree._Element) -> list[Hit]:
    """With the levels that the rules' authors gave them."""
    return [hit for file in files for hit in _hits(file, document, root)]


def _hits(file: RuleFile, document: Document, root: etree._Element) -> list[Hit]:
    try:
        found = etree.fromstring(document.transformed(DATA / "rules" / file.name / "exact.xsl"))
    except EvaluationError as error:
        return [Hit(PROCESSING_ERROR, Severity.ERROR, " ".join(str(error).split()), root)]
    elements = list(root.iter()) if len(found) else []
    return [
        Hit(
            rule=hit.attrib["rule"],
            level=Severity(hit.attrib["level"]),
            text=" ".join((hit.text or "").split()),
            element=elements[int(hit.attrib["at"]) - 1],
            about=hit.attrib["about"],
        )
        for hit in found
    ]
