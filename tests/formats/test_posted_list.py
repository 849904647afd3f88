import pytest

from einvoice.domain.posted import Posted
from einvoice.domain.terms import DocumentType
from einvoice.formats.posted_list import PostedListError, read_posted

EXCEL = 'Nr.;Name;Betrag\r\nRÜ-1;Müller & Söhne;1.234,50\r\n004711;"Weiß; ""Groß""\nKG";7,00\r\n'


@pytest.mark.parametrize(
    "raw",
    [
        *(EXCEL.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        f"Gebuchte Rechnungen;;\r\nStand: 8.1.2035, Nr. 3;;\r\n;;\r\n{EXCEL};;\r\nSumme;;1.241,50\r\n".encode(),
        f"sep=;\n{EXCEL}{EXCEL}".encode(),
        'Amount,Document No.\n"1,234.50", RÜ-1 \n7.00,="004711"\n'.encode(),
        "Kunde\tRechnungsnummer\rA\tRÜ-1\rB\t'004711".encode(),
        "RÜ-1\n\n-\n004711\n".encode(),
        '["RÜ-1", "004711"]'.encode(),
        '{"value": [{"id": "x", "number": "RÜ-1", "invoiceNumber": "7"}, {"number": "004711"}]}'.encode("utf-8-sig"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(raw):
    assert [line.number for line in read_posted(raw)] == ["RÜ-1", "004711"]


def test_a_json_number_keeps_its_digits():
    assert [line.number for line in read_posted(b"[4711, 4712, 12345678901234567890]")] == [
        *("4711", "4712", "12345678901234567890")
    ]


def test_company_and_type_are_read_where_the_list_has_them():
    lines = read_posted(b"Mandant;Belegart;Belegnr.\nLINDE;Rechnung;1\n;salesCreditMemo;1\n")
    assert lines == [
        Posted(number="1", company="LINDE", types=(DocumentType.SALES_INVOICE, DocumentType.SERVICE_INVOICE)),
        Posted(number="1", types=(DocumentType.SALES_CREDIT_MEMO,)),
    ]


def test_business_centrals_answer_names_its_type():
    raw = b'{"@odata.context": "$metadata#companies(1)/salesCreditMemos(number)", "value": [{"number": "1"}]}'
    assert read_posted(raw) == [Posted(number="1", types=(DocumentType.SALES_CREDIT_MEMO,))]


def test_the_column_can_be_named():
    assert read_posted(b"Nr.;Faktura\n1;RE-7\n", "faktura") == [Posted(number="RE-7")]


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        (b"", "no numbers"),
        (b"Nr.;Name\n", "no numbers"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81\x8d", "Save a workbook as CSV"),
        (b"Faktura;Name\nRE-1;A\n", "--column"),
        (b"Nr.;Rechnungsnr.\n1;RE-1\n", "“Nr.” or “Rechnungsnr.”"),
        (b"Nr.\n1\n2,03501E+11\n", "line 3 has “2,03501E\\+11”"),
        (b'Nr.;Name\n1;"A\n2;B\n', "quotation mark"),
        (b"Belegart;Nr.\nZahlung;1\n", "line 2 has the document type “Zahlung”"),
        (b"Nr.;Name\n1;A\n\nNr.;Name;Betrag\n2;B;3\n", "line 4 starts another list"),
        (b"Nr.;Notiz;Name\n1;;A\nName;Nr.\n;2\n", "line 3 starts another list"),
        (b'[{"id": 1}]', "item 1"),
        (b'{"value": ["1"], "@odata.nextLink": "x"}', "one page"),
        (b"[" * 100_000, "faulty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_list_that_cannot_be_trusted_is_refused_with_its_cause(raw, words):
    with pytest.raises(PostedListError, match=words):
        read_posted(raw)
