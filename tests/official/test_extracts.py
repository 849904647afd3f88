import pytest

from einvoice.domain.finding import Severity
from einvoice.official.catalogue import official_rule
from einvoice.official.codes import code_list


@pytest.mark.parametrize(
    ("name", "listed", "unlisted"),
    [
        ("unit", "H87", "PCS"),
        ("currency", "EUR", "DEM"),
        ("country", "XI", "UK"),
        ("vatex", "VATEX-EU-IC", "VATEX"),
        ("vat_category", "AE", "X"),
        ("mime", "application/pdf", "application/xml"),
        ("eas", "EM", "MAIL"),
    ],
)
def test_code_lists_are_those_of_the_rules(name, listed, unlisted):
    assert listed in code_list(name)
    assert not {unlisted, ""} & code_list(name)


def test_a_rule_has_its_text_level_and_terms():
    rule = official_rule("br-co-10")
    assert (rule.id, rule.level, rule.terms) == ("BR-CO-10", Severity.ERROR, ("BT-106", "BT-131"))
    assert rule.text.startswith("Sum of Invoice line net amount")
    assert official_rule("BR-DE-27").level is Severity.WARNING
    assert official_rule("BR-0815") is None
