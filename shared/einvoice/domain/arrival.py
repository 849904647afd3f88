"""Whether a document that was found under a posted number proves that this one arrived.

Each company and type counts its own numbers. So credit memo 1001 may be there while invoice 1001 is missing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from einvoice.domain.event import DocumentKey
from einvoice.domain.posted import Posted

_NAME_THE_TYPE = "Name --type, or add a column “Document Type” with values such as salesInvoice."
SEVERAL = "It fits several documents. Name --company and --type, or add them as columns."
WHICH_COMPANY = "It may be another company's number. Name --company, or add a column “Company”."
BARE_NUMBER = f"Without letters, a number does not tell an invoice from a credit memo. {_NAME_THE_TYPE}"
ONLY_CREDIT_MEMOS = f"It was found as a credit memo, and may be a missing invoice's number. {_NAME_THE_TYPE}"
SHARED_SERIES = f"Documents of several types have numbers of this form. {_NAME_THE_TYPE}"
RESPELLED = "It was found in another spelling, which another line claims too. Export the numbers as text."
CONTESTED = "Another message under this number is an open conflict. Deal with it in `einvoice console`."


def doubts(
    found: Mapping[Posted, Sequence[DocumentKey]], companies: Collection[str], in_conflict: Collection[DocumentKey]
) -> dict[Posted, str]:
    """For each line of a whole list whose documents prove nothing, why. `companies` are the setup's."""
    claims = Counter((key, line.company, line.types) for line, keys in found.items() for key in keys)
    types_of_series = defaultdict(set)
    for key, _, _ in claims:
        types_of_series[key.company, _series(key)].add(key.type)
    has_invoices = any(not key.type.is_credit_memo for key, _, _ in claims)

    def doubt(line: Posted, key: DocumentKey) -> str | None:
        rivals = types_of_series[key.company, _series(key)] - {key.type}
        if key in in_conflict:
            return CONTESTED
        if line.company is None and set(companies) - {key.company}:
            return WHICH_COMPANY
        if not line.types and not any(map(str.isalpha, key.number)):
            return BARE_NUMBER
        if not line.types and not has_invoices:
            return ONLY_CREDIT_MEMOS
        if rivals.intersection(line.types or rivals):
            return SHARED_SERIES
        return RESPELLED if line.number != key.number and claims[key, line.company, line.types] > 1 else None

    verdicts = {line: SEVERAL if keys[1:] else doubt(line, keys[0]) for line, keys in found.items() if keys}
    return {line: why for line, why in verdicts.items() if why}


def _series(key: DocumentKey) -> str:
    return re.sub(r"\d+", "0", key.number.casefold())
