"""Writes the rules as a stylesheet that reports hits and nothing else.

SchXslt records every rule that matched, passes a list of patterns from template to template, and counts siblings for
each location. Here each pattern is a mode, in which priority picks the first matching rule just as Schematron does.
Each mode is applied to the list of all elements, so `position()` is the element's place in the document.
"""

from copy import deepcopy

from lxml import etree

from einvoice.official.compiler.schematron import XSL, Assertion, Schematron


def write_stylesheet(schematron: Schematron) -> bytes:
    sheet = etree.Element(f"{XSL}transform", nsmap=schematron.namespaces, version="3.0")
    sheet.set("exclude-result-prefixes", "#all")
    _add(sheet, "output", **{"omit-xml-declaration": "yes"})
    sheet.extend(deepcopy(each) for each in schematron.declarations)
    for name, value in schematron.shared.items():
        _add(sheet, "variable", name=name, select=str(value))
    for name, value in schematron.constants.items():
        _add(sheet, "variable", name=name, select=str(value), static="yes")
    for name, (match, use) in schematron.keys.items():
        _add(sheet, "key", name=name, match=str(match), use=str(use))

    start = _add(sheet, "template", match="/")
    _add(start, "variable", name="elements", select="descendant::*")
    hits = etree.SubElement(start, "hits")
    for number, pattern in enumerate(schematron.patterns):
        mode = f"pattern{number}"
        _add(hits, "apply-templates", select="$elements", mode=mode)
        _add(sheet, "mode", name=mode, **{"on-no-match": "deep-skip"})
        for rank, rule in enumerate(pattern):
            template = _add(sheet, "template", match=str(rule.context), mode=mode, priority=str(-rank))
            template.extend(deepcopy(each) for each in rule.variables)
            for assertion in rule.assertions:
                _add(template, "if", test=str(assertion.fails_if)).append(_hit(assertion))
    return etree.tostring(sheet, encoding="utf-8")


def _hit(assertion: Assertion) -> etree._Element:
    hit = etree.Element("hit", rule=assertion.id, level=assertion.level, at="{position()}", about=assertion.about)
    hit.text = assertion.message.text
    hit.extend(deepcopy(each) for each in assertion.message)
    return hit


def _add(parent: etree._Element, instruction: str, **attributes: str) -> etree._Element:
    return etree.SubElement(parent, XSL + instruction, attributes)
