"""The plain-text list of newly Failed documents that bookkeepers get by e-mail."""

from einvoice.domain.advice import WHAT_TO_DO
from einvoice.domain.entry import Entry
from einvoice.domain.finding import Severity, Text, quote
from einvoice.domain.terms import Language

MOST_LISTED = 30
"""With their findings in both languages, these stay under SNS's 256 KB."""

_LANGUAGES: tuple[Language, ...] = ("de", "en")
_HEADING = Text(de="Diese Belege wurden nicht zugestellt:", en="These documents were not delivered:")
_MORE = Text(de="… und {} weitere auf der Seite „Belegstatus“.", en="… and {} more on the Document Status page.")


def announcement(listed: list[Entry], total: int) -> tuple[str, str]:
    """Subject and text."""
    subject = f"E-Rechnung: {total} fehlgeschlagen / e-invoice: {total} failed"
    return subject, "\n\n----\n\n".join(_text(listed, total, language) for language in _LANGUAGES)


def _text(listed: list[Entry], total: int, language: Language) -> str:
    rest = [_MORE[language].format(total - len(listed))] if total > len(listed) else []
    return "\n\n".join([_HEADING[language], *(_paragraph(entry, language) for entry in listed), *rest])


def _paragraph(entry: Entry, language: Language) -> str:
    names = (entry.key.number, entry.addressee.name or entry.addressee.number, entry.key.company, entry.reason)
    errors = [finding for finding in entry.findings.first if finding.severity is Severity.ERROR]
    advice = [WHAT_TO_DO[entry.reason][language]] if entry.reason else []
    advice += [finding.advice(language)[:600] for finding in errors[:1]]
    return "\n  ".join([" · ".join(quote(name) for name in names if name), *advice])
