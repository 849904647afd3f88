"""Stages 1 to 4 without I/O: from an event, or a bare XML file, to findings and the artifact."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from einvoice.domain.artifact import ARTIFACT_VERSION, Artifact, Letterhead
from einvoice.domain.event import Event
from einvoice.domain.finding import Finding, UnreadableError, stops
from einvoice.domain.setup import Company, Setup
from einvoice.domain.terms import Format
from einvoice.formats.business_central.assembly import assemble
from einvoice.formats.business_central.origins import origin
from einvoice.formats.business_central.posting import PostedDocument, Posting
from einvoice.formats.event import xml_bytes
from einvoice.formats.extras import read_extras
from einvoice.rules import business, dispatch, finished, model, source
from einvoice.rules.rule_set import abridged, softened

if TYPE_CHECKING:
    from einvoice.formats.syntax import Reading


class _Content(Protocol):
    """What an event brings: a posted document, or a finished invoice."""

    @property
    def readable(self) -> bool: ...
    def source_findings(self) -> Iterable[Finding]: ...
    def business_findings(self) -> Iterable[Finding]: ...
    def model_findings(self) -> Iterable[Finding]: ...
    def origin(self, term: str, index: int | None) -> str | None: ...
    @property
    def artifact(self) -> Artifact: ...


class Preparation:
    """Each method computes only what it needs, and nothing twice: a stage's function calls one, `convert` all."""

    def __init__(self, event: Event, setup: Setup, today: date, format: Format | None = None) -> None:
        arrival = _Arrival(event, setup, today)
        xml = xml_bytes(event.body)
        self._content: _Content = _Finished(xml, format, arrival) if xml else _Posted(arrival, format)

    @classmethod
    def of_xml(cls, xml: bytes, format: Format | None) -> "Preparation":
        preparation = cls.__new__(cls)
        preparation._content = _Finished(xml, format, None)
        return preparation

    @property
    def readable(self) -> bool:
        """Whether stage 2 can run. If not, the source findings hold an Error."""
        return self._content.readable

    def source_findings(self) -> tuple[Finding, ...]:
        return self._source_findings

    def business_findings(self) -> tuple[Finding, ...]:
        if not self.readable:
            return ()
        # A field that stage 1 refused was read as blank, and what stage 2 says of that blank would mislead.
        refused = {finding.field for finding in self._all_source_findings if stops([finding])}
        return abridged(finding for finding in self._content.business_findings() if finding.field not in refused)

    def model_findings(self) -> tuple[Finding, ...]:
        """Only for a document in which stages 1 and 2 found no Error."""
        return abridged(self._content.model_findings())

    def artifact(self) -> Artifact:
        """Only for a document in which stages 1 to 3 found no Error."""
        return self._content.artifact

    def field_of(self, term: str, line: str | None = None) -> str | None:
        """The sender's field behind a business term, for a hit of an official rule. `line` is BT-126."""
        return self._content.origin(term, int(line) - 1 if line and line.isdecimal() else None)

    @cached_property
    def _all_source_findings(self) -> tuple[Finding, ...]:
        return tuple(self._content.source_findings())

    @cached_property
    def _source_findings(self) -> tuple[Finding, ...]:
        return abridged(self._all_source_findings)


class _Arrival:
    def __init__(self, event: Event, setup: Setup, today: date) -> None:
        self.event, self.setup, self.today = event, setup, today
        self.is_set_up = event.key.company in setup.companies

    @property
    def company(self) -> Company:
        return self.setup.companies[self.event.key.company]

    def findings(self) -> Iterator[Finding]:
        return source.arrival.findings(source.Arrival(event=self.event, setup=self.setup))


class _Posted:
    def __init__(self, arrival: _Arrival, format: Format | None) -> None:
        self._arrival, self._format = arrival, format
        self.readable = arrival.is_set_up

    def source_findings(self) -> Iterator[Finding]:
        yield from self._arrival.findings()
        yield from self._document.faults()
        yield from source.document.findings(self._document)

    def business_findings(self) -> Iterator[Finding]:
        posting, header = self._posting, self._posting.header
        subject = dispatch.Dispatch(
            event=self._arrival.event,
            company=posting.company,
            today=self._arrival.today,
            number_field=header.at("number"),
            date_field=header.at("invoice_date"),
            fallback_field=posting.address_field,
            setup_key=f"{posting.partner_key}.email",
            needs_address=posting.is_xrechnung,
        )
        yield from dispatch.heading.findings(subject)
        for rules in business.RULE_SETS:
            yield from rules.findings(posting)
        if posting.extras.sound("recipient") and not posting.lacks_agreement:
            yield from dispatch.routing.findings(subject)

    def model_findings(self) -> Iterator[Finding]:
        artifact = self.artifact
        return model.rules.findings(model.Draft(invoice=artifact.invoice, format=artifact.format, origin=self.origin))

    def origin(self, term: str, index: int | None) -> str | None:
        return origin(self._posting, term, index)

    @cached_property
    def artifact(self) -> Artifact:
        posting = self._posting
        return Artifact(
            format_version=ARTIFACT_VERSION,
            invoice=assemble(posting),
            format=posting.format,
            language=posting.language,
            letterhead=Letterhead(logo=posting.company.logo, from_buyer=posting.type.is_purchase),
        )

    @cached_property
    def _document(self) -> PostedDocument:
        return PostedDocument(self._arrival.event)

    @cached_property
    def _posting(self) -> Posting:
        return Posting(self._arrival.event, self._document, self._arrival.company, self._format)


class _Finished:
    """lxml and the syntax tables are imported only here, since most events never need them before stage 5."""

    def __init__(self, xml: bytes, format: Format | None, arrival: _Arrival | None) -> None:
        self._xml, self._arrival = xml, arrival
        self._extras = read_extras(arrival.event.body if arrival else {})
        self._asked = format or self._extras.format

    @property
    def readable(self) -> bool:
        return not isinstance(self._read, UnreadableError) and (self._arrival is None or self._arrival.is_set_up)

    def source_findings(self) -> Iterator[Finding]:
        if self._arrival:
            yield from self._arrival.findings()
        yield from self._extras.faults.values()
        if isinstance(self._read, UnreadableError):
            yield from self._read.findings
            return
        reading, other_profile = self._read
        if other_profile:
            yield from softened([other_profile]) if self._asked else [other_profile]
        if self._asked and not self._is_unchanged:
            yield from reading.uncarried

    def business_findings(self) -> Iterator[Finding]:
        if not self._arrival:
            return
        subject = dispatch.Dispatch(
            event=self._arrival.event,
            company=self._arrival.company,
            today=self._arrival.today,
            number_field=self.origin("BT-1", None),
            date_field=self.origin("BT-2", None),
            fallback_field=self.origin("BT-49", None),
        )
        yield from softened(dispatch.heading.findings(subject))
        yield from finished.rules.findings(self._submission(self._arrival))
        if self._extras.sound("recipient"):
            yield from dispatch.routing.findings(subject)

    def model_findings(self) -> Iterator[Finding]:
        draft = model.Draft(invoice=self._reading.invoice, format=self._format, origin=self.origin)
        return softened(model.rules.findings(draft))

    def origin(self, term: str, index: int | None) -> str:
        return f"xml ({term})"

    @property
    def artifact(self) -> Artifact:
        arrival, letterhead = self._arrival, Letterhead()
        if arrival and self._submission(arrival).is_the_companys:
            letterhead = Letterhead(logo=arrival.company.logo, from_buyer=arrival.event.key.type.is_purchase)
        return Artifact(
            format_version=ARTIFACT_VERSION,
            invoice=self._reading.invoice,
            format=self._format,
            letterhead=letterhead,
            original=self._xml,
            unchanged=self._is_unchanged,
        )

    @property
    def _format(self) -> Format:
        return self._asked or self._reading.format

    @property
    def _is_unchanged(self) -> bool:
        """ZUGFeRD is EN 16931 in CII, inside a PDF."""
        reading, other_profile = self._parsed
        wanted = Format.EN16931_CII if self._format is Format.ZUGFERD else self._format
        return not other_profile and wanted is reading.format

    def _submission(self, arrival: _Arrival) -> finished.Submission:
        return finished.Submission(event=arrival.event, company=arrival.company, invoice=self._reading.invoice)

    @property
    def _reading(self) -> "Reading":
        return self._parsed[0]

    @property
    def _parsed(self) -> "tuple[Reading, Finding | None]":
        if isinstance(self._read, UnreadableError):
            raise self._read
        return self._read

    @cached_property
    def _read(self) -> "tuple[Reading, Finding | None] | UnreadableError":
        from einvoice.formats.syntax import read_invoice
        from einvoice.formats.xml_input import parse_xml, syntax_of, unsupported_specification

        try:
            root = parse_xml(self._xml)
            other_profile = unsupported_specification(root)
            if other_profile and syntax_of(root) is None:
                return UnreadableError(other_profile)
            return read_invoice(root), other_profile
        except UnreadableError as error:
            return error
