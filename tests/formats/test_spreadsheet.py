import csv
from decimal import Decimal
from io import StringIO

import pytest

from einvoice.formats.spreadsheet import spreadsheet


def cell(value):
    _, (only,) = csv.reader(StringIO(spreadsheet(["A"], [[value]]).decode("utf-8-sig"), newline=""), delimiter=";")
    return only


@pytest.mark.parametrize("text", ["=1+1", "+49", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"])
def test_no_text_becomes_a_formula(text):
    assert cell(text) == f"'{text}"


def test_amounts_stay_figures_and_other_text_stays_as_it_is():
    assert [cell(each) for each in (Decimal("-1234.50"), 'a;"b"\n=c', None)] == ["-1234,50", 'a;"b"\n=c', ""]
