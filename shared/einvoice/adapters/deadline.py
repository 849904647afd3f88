"""Limits on a whole exchange. A socket's time-out starts anew with every byte, and does not cover name lookup."""

import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Thread, Timer
from time import monotonic
from typing import TypeVar

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - monotonic(), 0)

    def wait_for(self, work: Callable[[], T]) -> T:
        """Raises TimeoutError at the deadline and leaves `work` behind, so it must do no harm by going on."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()
        return outcome.result(self.left)

    @contextmanager
    def cutting(self, connection: socket.socket) -> Iterator[None]:
        """Shuts the connection down at the deadline, which wakes whoever waits on it and lets no more bytes out."""
        # TLS takes over the original's descriptor, so only a duplicate stays usable.
        with connection.dup() as duplicate:

            def cut() -> None:
                with suppress(OSError):
                    duplicate.shutdown(socket.SHUT_RDWR)

            timer = Timer(self.left, cut)
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()
