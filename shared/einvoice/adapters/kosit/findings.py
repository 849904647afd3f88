"""Turns a hit into a finding that a bookkeeper can act on."""

import re

from lxml import etree

from einvoice.adapters.kosit.advice import advice_on
from einvoice.adapters.kosit.hit import Hit
from einvoice.adapters.kosit.places import Places, line_of
from einvoice.adapters.kosit.sources import source_of
from einvoice.domain.event import DocumentKey
from einvoice.domain.finding import Finding, Remedy, Severity, quote
from einvoice.domain.terms import Stage
from einvoice.official.catalogue import official_rule

_CARD_NUMBER = "BR-51"  # its value is a whole card number, which must not spread into findings
_TERM = re.compile(r"\bB[TG]-\d+")


def finding_of(hit: Hit, places: Places, posting: DocumentKey | None) -> Finding:
    advice, rule, line = advice_on(hit.rule, hit.text), official_rule(hit.rule), line_of(hit.element)
    terms = _TERM.findall(advice.wording.en) if advice.is_own else rule.terms if rule else ()
    field, value = _subject(hit, places)
    remedy = Remedy.CORRECTION
    if posting and advice.source:
        field, remedy = source_of(advice.source, posting)
    value = quote(value) if value and hit.rule != _CARD_NUMBER else None
    line = line and quote(line)

    def message(wording: str, where: str, in_line: str, found: str) -> str:
        place = f"{field}, {in_line} {line}" if line else field
        return f"{wording} {where}: {place}." + (f" {found}: {value}." if value else "")

    return Finding(
        stage=Stage.VALIDATE,
        rule=hit.rule,
        severity=hit.level,
        field=field,
        message=message(advice.wording.en, "Where", "line", "Found"),
        message_de=message(advice.wording.de, "Stelle", "Position", "Gefunden"),
        value=value,
        remedy=remedy if hit.level is Severity.ERROR else Remedy.NONE,
        term=min(terms, key=lambda term: not term.startswith("BT"), default=None),
        line=line,
    )


def _subject(hit: Hit, places: Places) -> tuple[str, str | None]:
    """The path to what the rule looks at, and the value there. A path to what is missing ends in the missing steps."""
    element, steps = hit.element, [step for step in hit.about.split("/") if step != "."]
    while steps:
        if steps[0].startswith("@"):
            return f"{places.path(element)}/{steps[0]}", element.get(steps[0][1:])
        found = _follow(element, steps[0], places)
        if len(found) != 1:
            return "/".join([places.path(element), *steps]), None
        element, steps = found[0], steps[1:]
    return places.path(element), None if len(element) else (element.text or "").strip()


def _follow(element: etree._Element, step: str, places: Places) -> list[etree._Element]:
    if step == "..":
        return list(element.iterancestors())[:1]
    return places.children(element, step.rpartition(":")[2])
