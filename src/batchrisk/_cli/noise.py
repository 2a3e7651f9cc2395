"""A noise law as it is typed: "t(3, scale=0.5)", or "0.9*norm(0, 0.5) + 0.1*norm(0, 5)"."""

import ast
from typing import Any

from scipy import stats

from batchrisk.numerics.inputs.names import match_name

_LAWS = {
    name: law
    for name, law in vars(stats).items()
    if isinstance(law, stats.rv_continuous | stats.rv_discrete)
}


def read_noise(text: str) -> list[tuple[Any, Any]]:
    """(share, distribution) pairs. The text is read as a syntax tree, and never executed."""
    try:
        return _parts(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            f"cannot read the noise {text!r:.80}: give a scipy.stats distribution with its "
            'numbers, as in "t(3, scale=0.5)", or a mixture, as in "0.9*norm() + 0.1*cauchy()"'
        ) from None


def _parts(node: ast.expr) -> list[tuple[Any, Any]]:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _parts(left) + _parts(right)
        case ast.BinOp(left=share, op=ast.Mult(), right=law):
            return [(_number(share), _law(law))]
    return [(1, _law(node))]


def _law(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=name):
            return _LAWS[match_name("distribution", name, _LAWS)]()
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            named = {str(keyword.arg): _number(keyword.value) for keyword in keywords}
            law: Any = _LAWS[match_name("distribution", name, _LAWS)]
            return law(*map(_number, arguments), **named)
    raise SyntaxError


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_number(operand)
    raise SyntaxError
