"""The files beside this one are what format version 1 wrote. They never change: a release must keep opening them."""

from pathlib import Path

import pytest
from msgspec import json

from einvoice.adapters.controls import _StoredSetup
from einvoice.domain.artifact import Artifact
from einvoice.domain.control import Control, Departure, Tally, Watermark
from einvoice.domain.entry import Entry, Step
from einvoice.domain.intake import EventKey, Parked
from einvoice.services.findings import _StoredFindings
from einvoice.services.generation import generate
from tests.scenes import correction, entry, resend, take

STORED = Path(__file__).with_name("version-1")
ITEMS = [json.decode(line) for line in (STORED / "table.jsonl").read_bytes().splitlines()]
KINDS = {
    "announced": Watermark,
    "control": Control,
    "departures": Departure,
    "entry": Entry,
    "event": EventKey,
    "journal": Step,
    "parked": Parked,
    "tally": Tally,
}


def opens_whole(stored, kind):
    """A field that is no longer known would be dropped in silence."""
    return json.decode(json.encode(json.decode(stored, type=kind))) == json.decode(stored)


@pytest.mark.parametrize("prefix", KINDS)
def test_every_item_opens_whole(prefix):
    bodies = [item["body"]["S"] for item in ITEMS if item["pk"]["S"].partition("#")[0] == prefix]
    assert {opens_whole(body, KINDS[prefix]) for body in bodies} == {True}


@pytest.mark.parametrize(
    ("name", "kind"), [("artifact", Artifact), ("setup", _StoredSetup), ("findings", _StoredFindings)]
)
def test_every_file_opens_whole(name, kind):
    assert opens_whole((STORED / f"{name}.json").read_bytes(), kind)


def test_the_artifact_still_gives_its_invoice():
    xml = generate(json.decode((STORED / "artifact.json").read_bytes(), type=Artifact)).xml
    assert b'<cbc:PayableAmount currencyID="EUR">456.84<' in xml


def test_old_events_are_still_repeats(box):
    for item in ITEMS:
        box.stack.client("dynamodb").put_item(TableName="Table", Item=item)
    events = [correction(2), correction(2) | {"eventId": "new"}, resend("a", eventId="newer")]
    assert [take(box, event) for event in events] == ["repeat"] * 3
    assert entry(box).status == "Sent"
