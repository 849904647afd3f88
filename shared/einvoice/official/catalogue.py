"""What each official rule says."""

from functools import cache

import msgspec

from einvoice.domain.finding import Severity
from einvoice.domain.value import Value
from einvoice.official import DATA


class OfficialRule(Value):
    id: str
    text: str  # in its author's language: CEN and Peppol write English, KoSIT German
    level: Severity  # as its author set it; a scenario may change it
    terms: tuple[str, ...] = ()  # the business terms and groups that the text names


def official_rule(id: str) -> OfficialRule | None:
    return _catalogue().get(id.upper())


def official_rules() -> tuple[OfficialRule, ...]:
    return tuple(_catalogue().values())


@cache
def _catalogue() -> dict[str, OfficialRule]:
    rules = msgspec.json.decode((DATA / "catalogue.json").read_bytes(), type=list[OfficialRule])
    return {rule.id.upper(): rule for rule in rules}
