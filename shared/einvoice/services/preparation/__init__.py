"""Stages 1 to 4 without I/O: from an event, or a bare XML file, to findings and the artifact."""

from datetime import date
from functools import cached_property

from einvoice.domain.artifact import Artifact
from einvoice.domain.event import Event
from einvoice.domain.finding import Finding, Severity
from einvoice.domain.setup import Setup
from einvoice.domain.terms import Format
from einvoice.formats.event import xml_bytes
from einvoice.rules.rule_set import abridged
from einvoice.rules.source import Arrival
from einvoice.services.preparation.finished import FinishedInvoice
from einvoice.services.preparation.posted import PostedEvent


class Preparation:
    """Each method computes only what it needs, and nothing twice: a stage's function calls one, `convert` all."""

    def __init__(self, event: Event, setup: Setup, today: date, format: Format | None = None) -> None:
        arrival, xml = Arrival(event=event, setup=setup, today=today), xml_bytes(event.body)
        self._content = FinishedInvoice(xml, format, arrival) if xml else PostedEvent(arrival, format)

    @classmethod
    def of_xml(cls, xml: bytes, format: Format | None, *, from_pdf: bool = False) -> "Preparation":
        preparation = cls.__new__(cls)
        preparation._content = FinishedInvoice(xml, format, None, from_pdf=from_pdf)
        return preparation

    @property
    def readable(self) -> bool:
        """Whether stage 2 can run. If not, the source findings hold an Error."""
        return self._content.readable

    def source_findings(self) -> tuple[Finding, ...]:
        return abridged(self._source_findings)

    def business_findings(self) -> tuple[Finding, ...]:
        if not self.readable:
            return ()
        # A field that stage 1 refused was read as blank, and what stage 2 says of that blank would mislead.
        refused = {finding.field for finding in self._source_findings if finding.severity is Severity.ERROR}
        return abridged(finding for finding in self._content.business_findings() if finding.field not in refused)

    def model_findings(self) -> tuple[Finding, ...]:
        """Only for a document in which stages 1 and 2 found no Error."""
        return abridged(self._content.model_findings())

    def artifact(self) -> Artifact:
        """Only for a document in which stages 1 to 3 found no Error."""
        return self._content.artifact

    @cached_property
    def _source_findings(self) -> tuple[Finding, ...]:
        return tuple(self._content.source_findings())
