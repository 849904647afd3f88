from collections import Counter
from datetime import timedelta

from moto.core import DEFAULT_ACCOUNT_ID
from moto.sns.models import sns_backends

from einvoice.domain.entry import Status
from einvoice.entrypoints.sandbox import OPERATOR, REGION
from einvoice.services.operations import Target
from tests.scenes import UNKNOWN_UNIT, aws_error, entry, failing, finish, invoice, logged, take


def announcements(box):
    topic = sns_backends[DEFAULT_ACCOUNT_ID][REGION].topics[box.stack.environment["BOOKKEEPER_TOPIC"]]
    return [text for _, text, *_ in topic.sent_notifications]


def level(box, metric):
    return [line[metric] for line in logged(box) if metric in line][-1][0]


def test_a_sweep_that_runs_short_of_time_hands_on_to_itself(box):
    for number in range(12):
        take(box, invoice(f"RE-{number}"))
    box.stack.sweep.start(has_time=lambda: False)
    assert len(box.messages("SourceDataQueue")) < 12
    box.drain()
    assert len(box.mails()) == 12


def test_a_lost_message_is_sent_again_and_costs_no_attempt(box):
    take(box, invoice())
    box.sweep()
    with failing(box, "sqs", "SendMessage", aws_error("InternalError", 500), function="persist"):
        box.drain()
    box.settle()
    assert (entry(box).status, entry(box).attempts, entry(box).epoch) == (Status.SENT, 0, 1)


def test_a_new_failure_is_announced_once_with_what_to_do(box):
    finish(box, invoice("RE-1", UNKNOWN_UNIT))
    box.sweep()
    [text] = announcements(box)
    for part in ("RE-1", "Frischmarkt Weserland KG", "findings", "[companies.LINDE.units]", "Erneut einreihen"):
        assert part in text


def test_a_document_that_two_sweeps_could_not_move_is_overdue(box):
    take(box, invoice())
    levels = []
    for _ in range(3):
        box.sweep()
        levels.append(level(box, "Overdue"))
    assert levels == [0, 0, 1]


def test_a_pause_of_days_costs_no_attempt_and_alarms_nobody(box):
    box.stack.operations.set_paused(True, OPERATOR)
    take(box, invoice())
    box.run_until(box.clock() + timedelta(days=1))
    assert (box.mails(), level(box, "Overdue")) == ([], 0)
    box.stack.operations.set_paused(False, OPERATOR)
    box.step()
    assert (entry(box).status, entry(box).attempts, level(box, "Overdue")) == (Status.SENT, 0, 0)


def test_the_tally_follows_entries_that_leave_a_day_long_counted(box):
    def counts():
        return sum(map(Counter, box.stack.tallies.current(box.clock()).days.values()), Counter())

    for event in (invoice("RE-1", UNKNOWN_UNIT), invoice("RE-2", delivery="attach"), invoice("RE-3")):
        take(box, event)
    box.run_until(box.clock() + timedelta(days=1))
    assert counts() == {"Failed": 1, "Generated": 1, "Sent": 1}
    box.stack.operations.acknowledge(Target.of(entry(box)), OPERATOR)
    take(box, invoice("RE-2", eventId="send"))
    assert counts() == {"Acknowledged": 1, "Sent": 1}
    box.run_until(box.clock() + timedelta(hours=2))
    assert (counts(), level(box, "OpenFailures")) == ({"Acknowledged": 1, "Sent": 2}, 0)
