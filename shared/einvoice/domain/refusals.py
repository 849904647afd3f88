"""Why an operator's action is refused, or an event is a conflict."""

from collections.abc import Callable
from typing import TypeVar

from einvoice.domain.finding import Text
from einvoice.domain.value import RefusedError

T = TypeVar("T")


class NotAllowedError(RefusedError):
    def __init__(self, why: Text) -> None:
        super().__init__(why.en)
        self.why = why


def of_existing(change: Callable[[T], T]) -> Callable[[T | None], T]:
    """Refuses to change a record that is not there."""

    def guarded(record: T | None) -> T:
        if record is None:
            raise NotAllowedError(UNKNOWN_ENTRY)
        return change(record)

    return guarded


UNKNOWN_ENTRY = Text(de="Diesen Eintrag gibt es nicht.", en="There is no such entry.")
CHANGED_MEANWHILE = Text(
    de="Der Beleg hat sich inzwischen geändert, etwa weil die Aktion schon ausgeführt wurde.",
    en="The document has changed in the meantime, perhaps because this action was already carried out.",
)
NOT_REQUEUEABLE = Text(
    de="Ein Beleg, der unterwegs oder versandt ist, lässt sich nicht erneut einreihen.",
    en="A document that is under way or Sent cannot be re-queued.",
)
NEEDS_SECOND_MAIL = Text(
    de="Eine E-Mail kann angekommen sein. Bestätigen Sie ausdrücklich, dass eine zweite hinnehmbar ist.",
    en="A mail may have arrived. Confirm explicitly that a second one is acceptable.",
)
NOT_WAITING = Text(de="Der Beleg wartet auf nichts.", en="The document is not waiting for anything.")
ALREADY_RUNNING = Text(de="Der Beleg wird gerade bearbeitet.", en="The document is being worked on right now.")
MAY_HAVE_LEFT = Text(
    de="Eine E-Mail mit diesem Beleg ist versandt oder kann es sein.",
    en="A mail with this document has left, or may have.",
)
NOT_CANCELLABLE = Text(de="Der Beleg ist bereits abgeschlossen.", en="The document is already finished.")
NOT_UNKNOWN = Text(de="Der Versand dieses Belegs ist nicht ungeklärt.", en="This document's delivery is not unknown.")
NOT_FAILED = Text(de="Es gibt keinen offenen Fehler zu quittieren.", en="There is no open failure to acknowledge.")
BAD_RECIPIENTS = Text(
    de="Bitte gültige E-Mail-Adressen angeben, höchstens 40, mit „;“ getrennt.",
    en="Name valid e-mail addresses, at most 40, separated by “;”.",
)
ALREADY_CLOSED = Text(de="Diese Nachricht ist bereits erledigt.", en="This message has already been dealt with.")
NOT_A_DOCUMENT = Text(de="Diese Nachricht enthält keinen Beleg.", en="This message holds no document.")

OTHER_CONTENT = Text(
    de="Unter dieser Nummer ist ein Beleg mit anderem Inhalt bekannt. Eine Korrektur braucht eine höhere revision.",
    en="A document with other content is known under this number. A correction needs a higher revision.",
)
ALREADY_GENERATED = Text(
    de="Der Beleg ist bereits erzeugt und kann abgeholt worden sein. Buchen Sie eine Gutschrift und einen neuen Beleg.",
    en="The document is already Generated and may have been fetched. Post a credit memo and a new document.",
)
EVENT_ID_REUSED = Text(
    de="Diese eventId wurde bereits für einen anderen Beleg oder Inhalt verwendet.",
    en="This eventId was already used for another document, or for other content.",
)
NEVER_MAILED = Text(
    de="Der Beleg wurde nie versandt und lässt sich daher nicht erneut senden.",
    en="The document was never mailed, so it cannot be sent again.",
)
