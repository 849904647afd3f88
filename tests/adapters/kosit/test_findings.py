import re
import tomllib
from pathlib import Path

import pytest
from lxml import etree

from einvoice.adapters.kosit import advice, validate
from einvoice.domain.event import DocumentKey
from einvoice.domain.finding import Remedy
from einvoice.domain.terms import DocumentType, Format
from einvoice.official.catalogue import official_rules
from tests.adapters.kosit.invoices import CII, UBL, finding, invoice, with_attribute, with_text, without

SALE = DocumentKey(company="NORD", type=DocumentType.SALES_INVOICE, number="1")
PURCHASE = DocumentKey(company="NORD", type=DocumentType.PURCHASE_CREDIT_MEMO, number="1")


def test_a_finding_has_term_line_value_and_path():
    xml = with_attribute(invoice(Format.EN16931_UBL), "InvoicedQuantity", "unitCode", "Stück", index=1)
    found = finding(validate(xml), "BR-CL-23")
    assert found.field == "/Invoice/cac:InvoiceLine[2]/cbc:InvoicedQuantity/@unitCode"
    assert (found.term, found.value, found.remedy) == ("BT-130", "Stück", Remedy.CORRECTION)
    assert found.line == etree.fromstring(xml).findall("{*}InvoiceLine")[1].findtext("{*}ID")
    assert "The unit" in found.message
    assert "Die Einheit" in found.message_de


def test_a_wrong_total_is_quoted():
    found = finding(validate(with_text(invoice(CII), "DuePayableAmount", "0.01")), "BR-CO-16")
    assert (found.field.rpartition("/")[2], found.value, found.line) == ("ram:DuePayableAmount", "0.01", None)


def test_the_path_to_what_is_missing_names_it():
    assert finding(validate(without(invoice(UBL), "BuyerReference")), "BR-DE-15").field == "/Invoice/cbc:BuyerReference"


@pytest.mark.parametrize(
    ("element", "rule", "posting", "field", "remedy"),
    [
        ("BuyerReference", "BR-DE-15", SALE, "extras.buyerReference", Remedy.NEW_EVENT),
        ("Telephone", "BR-DE-6", SALE, "companies.NORD.contact.phone", Remedy.REQUEUE),
        ("CityName", "BR-DE-3", SALE, "companies.NORD.city", Remedy.REQUEUE),
        ("CityName", "BR-DE-3", PURCHASE, "document.payToCity", Remedy.CORRECTION),
    ],
)
def test_a_posting_is_told_its_own_field_and_remedy(element, rule, posting, field, remedy):
    found = finding(validate(without(invoice(UBL), element), posting), rule)
    assert (found.field, found.remedy) == (field, remedy)
    assert field in found.message
    assert field in found.message_de


def test_a_warning_asks_for_no_remedy():
    assert finding(validate(with_text(invoice(UBL), "Telephone", "none"), SALE), "BR-DE-27").remedy is Remedy.NONE


def test_a_schema_error_is_placed_and_free_of_namespaces():
    found = finding(validate(with_text(invoice(UBL), "PriceAmount", "1,50", index=2)), "XSD")
    assert (found.field, found.value) == ("/Invoice/cac:InvoiceLine[3]/cac:Price/cbc:PriceAmount", "1,50")
    assert "urn:" not in found.message


def test_a_card_number_is_not_repeated():
    number = "1234567812345678"
    verdict = validate(with_text(invoice(UBL, seed=1), "PrimaryAccountNumberID", number))
    assert number not in repr(finding(verdict, "BR-51")) + verdict.report.decode()


def test_category_rules_name_the_code_of_their_category():
    assert "category K " in advice.own_advice("BR-IC-10").wording.en


def test_each_advice_is_for_official_rules_and_no_rule_has_two():
    patterns = tomllib.loads(Path(advice.__file__).with_suffix(".toml").read_text("utf-8"))
    advised = [[rule.id for rule in official_rules() if re.fullmatch(each, rule.id)] for each in patterns]
    assert all(advised)
    rules = [rule for rules in advised for rule in rules]
    assert len(rules) == len(set(rules))
    assert all(advice.own_advice(rule).wording.de for rule in rules)
