"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn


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
    with Progress(*columns, console=console, transient=watched, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=total)
        yield lambda steps: progress.advance(task, steps)
