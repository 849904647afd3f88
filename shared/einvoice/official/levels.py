"""The level of a hit, as KoSIT's report reads it from a flag. The words are those of `Severity`."""

_LENIENT = {"warning": "Warning", "warn": "Warning", "information": "Information", "info": "Information"}


def level_of(flag: str | None) -> str:
    return _LENIENT.get(flag or "", "Error")
