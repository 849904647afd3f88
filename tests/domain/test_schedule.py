from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from einvoice.domain.schedule import Calendar, backoff

BERLIN = Calendar(ZoneInfo("Europe/Berlin"))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def test_delays_grow_to_a_day_and_stay_there():
    minutes = [backoff(failures, 60) / timedelta(minutes=1) for failures in range(1, 8)]
    assert minutes == [5, 15, 60, 360, 1440, 1440, 1440]


def test_sixty_neighbours_get_sixty_different_jitters():
    assert {(backoff(1, number) - timedelta(minutes=5)).seconds for number in range(100, 160)} == set(range(60))


@pytest.mark.parametrize(
    ("now", "sweep"),
    [
        ("2027-01-04T06:59", "2027-01-04T07:00"),
        ("2027-01-04T07:00", "2027-01-04T07:30"),
        ("2027-01-04T16:45", "2027-01-04T17:00"),
        ("2027-01-04T17:00", "2027-01-05T07:00"),
        ("2027-01-08T17:00", "2027-01-11T07:00"),
        ("2027-03-26T17:00", "2027-03-29T06:00"),  # into summer time
        ("2027-10-29T16:00", "2027-11-01T07:00"),  # and out of it
    ],
)
def test_the_next_sweep_follows_local_time(now, sweep):
    assert BERLIN.next_sweep(utc(now)) == utc(sweep)


def test_past_sweeps_skip_the_weekend():
    sweeps = BERLIN.past_sweeps(utc("2027-01-11T07:10"))
    assert [next(sweeps), next(sweeps)] == [utc("2027-01-11T07:00"), utc("2027-01-08T17:00")]


@pytest.mark.parametrize(
    ("now", "issued", "end"),
    [
        ("2027-06-01T10:00", date(2020, 1, 1), "2035-12-31T23:00"),
        ("2027-12-31T23:30", None, "2036-12-31T23:00"),  # already 2028 in Berlin
        ("2027-12-30T10:00", date(2028, 1, 2), "2036-12-31T23:00"),
    ],
)
def test_retention_ends_with_the_eighth_year_after_release_or_issue(now, issued, end):
    assert BERLIN.retention_end(utc(now), issued) == utc(end)
