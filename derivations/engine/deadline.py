"""A time limit for SymPy, which can run for ever on an innocent expression."""

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_RETRY_SECONDS = 0.05


class _OutOfTime(BaseException):
    """Not an Exception, so that SymPy's own handlers let it through."""


def within(seconds: float, work: Callable[[], Result]) -> Result | None:
    """The work's result, or None if it takes too long. Unlike a signal, it works in any thread."""
    worker = ctypes.c_ulong(threading.get_ident())
    finished, lock = threading.Event(), threading.Lock()

    def interrupt() -> None:
        wait = seconds
        while not finished.wait(wait):
            with lock:
                if not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_OutOfTime))
            wait = _RETRY_SECONDS

    def stand_down() -> None:
        with lock:
            finished.set()

    try:
        try:
            threading.Thread(target=interrupt, daemon=True).start()
            return work()
        finally:
            stand_down()
    except _OutOfTime:
        stand_down()
        return None
