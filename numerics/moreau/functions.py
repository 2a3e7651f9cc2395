"""Users' own functions."""

import inspect
from typing import Any


def require_callable(name: str, function: Any, *arguments: str) -> str:
    """The call as text, once it is clear that the function takes these arguments."""
    call = f"{name}({', '.join(arguments)})"
    try:
        # Built-in functions and NumPy's need not have a signature to look at.
        if inspect.isfunction(function) or not callable(function):
            inspect.signature(function).bind(*arguments)
    except TypeError:
        raise ValueError(f"{name} must be callable as {call}") from None
    return call
