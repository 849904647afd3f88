"""A parked message, set beside the document that it conflicts with."""

from dataclasses import dataclass
from itertools import islice

from einvoice.adapters.archive import Archive
from einvoice.adapters.entries import Entries
from einvoice.adapters.parking import Parking
from einvoice.domain.entry import Entry, Status, entry_id
from einvoice.domain.intake import Parked
from einvoice.domain.refusals import UNKNOWN_ENTRY, NotAllowedError
from einvoice.domain.value import Value
from einvoice.formats.differences import Difference, differences
from einvoice.formats.json_input import read_message

LONGEST_EXCERPT = 20_000
MOST_DIFFERENCES = 50


class Inspection(Value):
    parked: Parked
    excerpt: str
    document: Entry | None = None
    differences: tuple[Difference, ...] = ()
    differs_further: bool = False
    may_correct: bool = False


@dataclass(frozen=True)
class Conflicts:
    parking: Parking
    entries: Entries
    archive: Archive

    def parked(self, parked_id: str) -> Parked:
        if (parked := self.parking.get(parked_id)) is None:
            raise NotAllowedError(UNKNOWN_ENTRY)
        return parked

    def inspect(self, parked_id: str) -> Inspection:
        parked = self.parked(parked_id)
        raw = self.archive.get(parked.message)
        excerpt = raw[:LONGEST_EXCERPT].decode(errors="replace")
        document = self.entries.get(entry_id(parked.key)) if parked.key else None
        if document is None or not (message := read_message(raw)).keys() & {"document", "xml"}:
            return Inspection(parked=parked, excerpt=excerpt, document=document)
        found = differences(read_message(self.archive.get(document.files.event)), message)
        return Inspection(
            parked=parked,
            excerpt=excerpt,
            document=document,
            differences=tuple(islice(found, MOST_DIFFERENCES)),
            differs_further=any(found),
            may_correct=parked.open and document.mail is None and document.status is not Status.GENERATED,
        )
