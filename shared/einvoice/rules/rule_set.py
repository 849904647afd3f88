"""Rules as short functions, and the sets that run them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

from msgspec.structs import replace

from einvoice.domain.finding import Finding, Remedy, Rule, Severity
from einvoice.domain.terms import Stage

MOST_HITS = 100

MORE_HITS = Rule(
    id="SRC-MORE",
    stage=Stage.SOURCE,
    severity=Severity.INFORMATION,
    remedy=Remedy.NONE,
    en="{value} applies in further places. Only the first {limit} are listed.",
    de="{value} trifft an weiteren Stellen zu. Aufgeführt sind nur die ersten {limit}.",
)


class Hit:
    """Where a rule applies, what it found there, and the other words that its messages need."""

    def __init__(self, field: str, value: object = None, *, line: str | None = None, **details: object) -> None:
        self.field, self.value, self.line, self.details = field, value, line, details


Subject = TypeVar("Subject")
Check = Callable[[Subject], Iterable[Hit]]


class RuleSet(Generic[Subject]):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._checks: list[tuple[Rule, str | None, Check[Subject]]] = []

    @property
    def rules(self) -> list[Rule]:
        return [rule for rule, _, _ in self._checks]

    def error(
        self, id: str, remedy: Remedy, term: str | None = None, *, en: str, de: str
    ) -> Callable[[Check[Subject]], None]:
        rule = Rule(id=id, stage=self._stage, severity=Severity.ERROR, remedy=remedy, en=en, de=de)
        return lambda check: self._checks.append((rule, term, check))

    def warning(self, id: str, term: str | None = None, *, en: str, de: str) -> Callable[[Check[Subject]], None]:
        rule = Rule(id=id, stage=self._stage, severity=Severity.WARNING, remedy=Remedy.NONE, en=en, de=de)
        return lambda check: self._checks.append((rule, term, check))

    def findings(self, subject: Subject) -> Iterator[Finding]:
        for rule, term, check in self._checks:
            for hit in islice(check(subject), MOST_HITS + 1):
                yield replace(rule.finding(hit.field, hit.value, **hit.details), term=term, line=hit.line)


def abridged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One cause in 20,000 lines is not 20,000 things to read."""
    hits: Counter[str] = Counter()
    kept = []
    for finding in findings:
        hits[finding.rule] += 1
        if hits[finding.rule] <= MOST_HITS:
            kept.append(finding)
        elif hits[finding.rule] == MOST_HITS + 1:
            kept.append(replace(MORE_HITS.finding(None, finding.rule, limit=MOST_HITS), stage=finding.stage))
    return tuple(kept)


def softened(findings: Iterable[Finding]) -> Iterator[Finding]:
    """On a finished invoice KoSIT's verdict decides, and stricter rules only warn."""
    for finding in findings:
        stops = finding.severity is Severity.ERROR
        yield replace(finding, severity=Severity.WARNING, remedy=Remedy.NONE) if stops else finding
