"""A progress bar on standard error, or in a notebook's cell."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_bar(
    label: str, total: int | None, show: bool | None
) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances the bar. With `show=None`, only a person sees it."""
    console = Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    if not (watched if show is None else show):
        yield lambda _: None
        return
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # The standard streams belong to every thread, so overlapping runs must not swap them.
    progress = Progress(
        *columns, console=console, transient=watched, redirect_stdout=False, redirect_stderr=False
    )
    task = progress.add_task(label, total=total)
    if console.is_jupyter:
        yield from _in_notebook(progress, task)
    else:
        with progress:
            yield lambda steps: progress.advance(task, steps)


def _in_notebook(progress: Progress, task: TaskID) -> Iterator[Callable[[int], None]]:
    """Rich's own live display would need ipywidgets."""
    ipython = import_module("IPython.display")
    handle = ipython.display(progress.make_tasks_table(progress.tasks), display_id=True)
    shown = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal shown
        progress.advance(task, steps)
        if time.monotonic() - shown > _SECONDS_BETWEEN_UPDATES:
            handle.update(progress.make_tasks_table(progress.tasks))
            shown = time.monotonic()

    try:
        yield advance
    finally:
        handle.update({"text/plain": ""}, raw=True)
