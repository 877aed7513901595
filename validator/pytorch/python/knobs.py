"""The whole numbers in a problem's source that set its sizes, each under a name that a person can read."""

import ast
import collections

MAKERS = ("get_inputs", "get_init_inputs")


def literals_in(node: ast.AST) -> list[ast.Constant]:
    return [item for item in ast.walk(node) if isinstance(item, ast.Constant) and type(item.value) is int]


def assigned(target: ast.expr, value: ast.expr) -> list[tuple[str, ast.Constant]]:
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return [found for pair in zip(target.elts, value.elts, strict=False) for found in assigned(*pair)]
    return [(ast.unparse(target), literal) for literal in literals_in(value)]


def knobs_of(tree: ast.Module) -> dict[str, ast.Constant]:
    """Those of assignments at the top level, and those in the functions that make inputs."""
    found: list[tuple[str, ast.Constant]] = []
    for statement in tree.body:
        if isinstance(statement, ast.Assign):
            found += assigned(statement.targets[0], statement.value)
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            found += assigned(statement.target, statement.value)
        elif isinstance(statement, ast.FunctionDef) and statement.name in MAKERS:
            found += [(statement.name, literal) for literal in literals_in(statement)]
    totals = collections.Counter(name for name, _ in found)
    seen: collections.Counter[str] = collections.Counter()
    knobs = {}
    for name, literal in found:
        knobs[name if totals[name] == 1 else f"{name}[{seen[name]}]"] = literal
        seen[name] += 1
    return knobs


def values_of(tree: ast.Module) -> dict[str, int]:
    return {name: literal.value for name, literal in knobs_of(tree).items() if isinstance(literal.value, int)}


def turn_knobs(tree: ast.Module, own: dict[str, int], reduced: dict[str, int]) -> ast.Module:
    """A response that repeats one of the problem's constants gets the same new value for it."""
    for name, literal in knobs_of(tree).items():
        if name in reduced and literal.value == own.get(name):
            literal.value = reduced[name]
    return tree
