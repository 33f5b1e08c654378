"""A mypy plugin that reports a call of `Steps` that lacks its `yield from`, and so would silently do nothing."""

import ast
import functools
from collections.abc import Callable
from pathlib import Path

from mypy.errorcodes import ErrorCode
from mypy.plugin import FunctionContext, MethodContext, Plugin
from mypy.types import Instance, Type, get_proper_type

UNDRIVEN = ErrorCode("undriven-steps", "Check that Steps are driven", "makeroom")
_EFFECT = "makeroom._base.steps.Effect"
_Context = FunctionContext | MethodContext


class StepsPlugin(Plugin):
    """Takes over only calls of makeroom's own code, so that mypy's hooks for the standard library stay in force."""

    def get_function_hook(self, fullname: str) -> Callable[[_Context], Type] | None:
        return _check if fullname.startswith("makeroom") else None

    get_method_hook = get_function_hook


def plugin(version: str) -> type[Plugin]:
    return StepsPlugin


def _check(call: _Context) -> Type:
    place = call.context
    if _is_steps(call.default_return_type) and (place.line, place.end_column) in _idle_calls(call.api.path):
        call.api.fail("These steps never run: use `yield from`", place, code=UNDRIVEN)
    return call.default_return_type


def _is_steps(returned: Type) -> bool:
    generator = get_proper_type(returned)
    if not (isinstance(generator, Instance) and generator.type.fullname == "typing.Generator"):
        return False
    yielded = get_proper_type(generator.args[0])
    return isinstance(yielded, Instance) and yielded.type.fullname == _EFFECT


@functools.cache
def _idle_calls(path: str) -> set[tuple[int, int | None]]:
    """The first line and last column of each call in a file whose result is not driven, passed on or returned."""
    tree = ast.parse(Path(path).read_bytes())
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {(call.lineno, call.end_col_offset) for call in calls if _is_idle(call, parents, frozenset())}


def _is_idle(value: ast.AST, parents: dict[ast.AST, ast.AST], followed: frozenset[str]) -> bool:
    """Whether a value is thrown away, only tested, or yielded whole. `followed` are the names that have held it."""
    match parent := parents[value]:
        case ast.Expr() | ast.Yield() | ast.UnaryOp() | ast.Compare() | ast.If() | ast.While() | ast.Assert():
            return True
        case ast.IfExp(test=test):
            return value is test or _is_idle(parent, parents, followed)
        case ast.BoolOp(op=op, values=values):
            return (isinstance(op, ast.And) and value is not values[-1]) or _is_idle(parent, parents, followed)
        case ast.comprehension(ifs=conditions):
            return value in conditions
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return _is_idle_name(name, parent, parents, followed)
        case ast.NamedExpr(target=ast.Name(id=name)):
            return _is_idle(parent, parents, followed) and _is_idle_name(name, parent, parents, followed)
    return False


def _is_idle_name(name: str, scope: ast.AST, parents: dict[ast.AST, ast.AST], followed: frozenset[str]) -> bool:
    while not isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef | ast.Module):
        scope = parents[scope]
    names = (node for node in ast.walk(scope) if isinstance(node, ast.Name) and node.id == name)
    uses = (node for node in names if isinstance(node.ctx, ast.Load))
    return name in followed or all(_is_idle(use, parents, followed | {name}) for use in uses)
