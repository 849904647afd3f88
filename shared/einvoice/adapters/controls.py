"""The setup's versions and the pause, with a journal of who changed them."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import json
from msgspec.structs import replace

from einvoice.adapters.archive import Archive
from einvoice.adapters.table import Key, Table, moment
from einvoice.domain.control import Control
from einvoice.domain.entry import Happening, Step, Stored
from einvoice.domain.failure import FailureError, Kind
from einvoice.domain.setup import Setup
from einvoice.domain.value import Value

SETUP_VERSION = 1
_CONTROL = Key("control")


class _StoredSetup(Value):
    format_version: int
    setup: Setup


class Controls:
    def __init__(self, table: Table, archive: Archive) -> None:
        self._table = table
        self._archive = archive
        self._load = lru_cache(maxsize=4)(self._read)

    def current(self) -> Control:
        return self._table.get(Control, _CONTROL) or Control()

    def setup(self, file: Stored | None) -> Setup:
        """A stored version never changes, so a process reads each once."""
        if file is None:
            raise FailureError(Kind.RECOVERABLE, "The stack has no setup yet. Run `einvoice setup push`.")
        return self._load(file)

    def push(self, setup: Setup, step: Step) -> Control:
        file = self._archive.put("setups", "json", json.encode(_StoredSetup(format_version=SETUP_VERSION, setup=setup)))

        def next_version(control: Control) -> Control:
            version = control.setup_version + 1
            change = replace(step, what=Happening.SETUP_PUSHED, detail=f"{version}: {file.key}")
            return (
                control
                if control.setup == file
                else replace(control, setup=file, setup_version=version, last_change=change)
            )

        return self._change(next_version)

    def set_paused(self, paused: bool, step: Step) -> Control:
        return self._change(lambda old: old if old.paused == paused else replace(old, paused=paused, last_change=step))

    def journal(self) -> list[Step]:
        last = self.current().last_change
        return [step for step in self._table.values(Step, "journal") if step != last] + ([last] if last else [])

    def _change(self, decide: Callable[[Control], Control]) -> Control:
        def journalled(stored: Control | None) -> Control:
            old = stored or Control()
            new = decide(old)
            if new is not old and old.last_change:
                self._table.append(Key("journal", f"{moment(old.last_change.at)}#{old.stamp}"), old.last_change)
            return new

        return self._table.change(Control, _CONTROL, journalled)

    def _read(self, file: Stored) -> Setup:
        return json.decode(self._archive.get(file), type=_StoredSetup).setup
