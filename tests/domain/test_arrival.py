import pytest

from einvoice.domain import arrival
from einvoice.domain.event import DocumentKey
from einvoice.domain.posted import Posted
from einvoice.domain.terms import DocumentType

INVOICE, MEMO, SERVICE = DocumentType.SALES_INVOICE, DocumentType.SALES_CREDIT_MEMO, DocumentType.SERVICE_INVOICE


def line(number, *found, spelled=None, **named):
    keys = [DocumentKey(company="A", type=kind, number=spelled or number) for kind in found]
    return Posted(number=number, **named), keys


def doubts(*lines, companies="A"):
    return {posted.number: why for posted, why in arrival.doubts(dict(lines), companies, ()).items()}


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ([line("1001", MEMO)], arrival.BARE_NUMBER),
        ([line("2035/1001", INVOICE)], arrival.BARE_NUMBER),
        ([line("V-1001", MEMO)], arrival.ONLY_CREDIT_MEMOS),
        ([line("V-1001", MEMO), line("V-2", INVOICE)], arrival.SHARED_SERIES),
        ([line("1", SERVICE, types=(INVOICE, SERVICE)), line("2", INVOICE, types=(INVOICE,))], arrival.SHARED_SERIES),
        ([line("V-1", INVOICE, MEMO)], arrival.SEVERAL),
        (
            [line("7", INVOICE, spelled="07", types=(INVOICE,)), line("07", INVOICE, types=(INVOICE,))],
            arrival.RESPELLED,
        ),
    ],
)
def test_a_document_that_may_be_another_proves_no_arrival(lines, why):
    assert doubts(*lines)[lines[0][0].number] == why


def test_of_several_companies_the_list_must_name_one():
    lines = line("RE-1", INVOICE), line("RE-2", INVOICE, company="A")
    assert doubts(*lines, companies="AB") == {"RE-1": arrival.WHICH_COMPANY}


def test_a_stated_type_or_a_series_of_its_own_leaves_no_doubt():
    typed = line("1", INVOICE, types=(INVOICE, SERVICE)), line("1", MEMO, types=(MEMO,))
    assert doubts(*typed, line("RE-1", INVOICE), line("GS-1", MEMO), line("RE-2")) == {}
