"""The constants of a model's program, found by parsing it. Nothing here runs it."""

import ast
import io
import math
import operator
import re
import tokenize
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

Literal = bool | int | float | str | date | None
HOOK = "_workup_constant"
_LONGEST = 30_000
_ARITHMETIC: Mapping[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda above, below: above / below,
    ast.Pow: math.pow,
}


@dataclass(eq=False)
class Constant:
    index: int
    value: Literal
    name: str = ""
    """Of the variable, parameter or key that it is given to. Empty for a number inside an expression."""
    comment: str = ""
    written: tuple[float, ...] = ()
    """The numbers that it is worked out from, as in `88 / 88.4`."""
    provisional: bool = False
    """Its variable is later added to or set again, so it is no fact about the patient."""
    default: bool = False
    """It is a parameter's default, which an argument may replace."""
    table: str = ""
    """The name of the dict that it is in."""
    rescaled: list[tuple[str, float]] = field(default_factory=list[tuple[str, float]])
    """Each variable that is worked out from this one alone, with its value."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(self.name)

    @property
    def number(self) -> float | None:
        return float(self.value) if isinstance(self.value, int | float) and not self.is_flag else None

    @property
    def is_flag(self) -> bool:
        return isinstance(self.value, bool)


def words_of(text: str) -> tuple[str, ...]:
    """`serumCreatinine_mg` gives serum, creatinine, mg. PaO2 and pH stay whole."""
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z0-9])|(?<=\bis)(?=[A-Z])", " ", text[:200])
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


@dataclass(frozen=True)
class Program:
    constants: Sequence[Constant]
    texts: frozenset[str]
    """Every string in it, among which are the spellings that it knows for a choice."""
    names: frozenset[str]
    """Every variable that it sets."""
    hooked: str
    """The same program, with each constant passed through `HOOK(index, value)`."""


def parse(code: str) -> Program | None:
    """None if it is not Python, or is too long or too deep to be a calculation."""
    if len(code) > _LONGEST:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        lines = io.StringIO(code, None).readlines()
        tokens = tokenize.generate_tokens(iter(lines).__next__)
        comments = {token.start[0]: token for token in tokens if token.type == tokenize.COMMENT}
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        texts = frozenset(node.value for node in nodes if isinstance(node.value, str))
        stored = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        names = frozenset(node.id for node in stored if isinstance(node.ctx, ast.Store))
        finder = _Finder(tree, comments, lines)
        finder.block(tree.body)
        finder.link()
        hooked = ast.unparse(finder.visit(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return None
    return Program(list(finder.found.values()), texts, names, hooked)


def _literal(node: ast.expr) -> Literal:
    """Raises ValueError unless the expression needs no variable."""
    match node:
        case ast.Constant(value=bool() | str() | None as value):
            return value
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=args) if name.startswith(
            "date"
        ):
            parts = [*args, *(keyword.value for keyword in node.keywords if keyword.arg == "year")]
            parts += [
                keyword.value for key in ("month", "day") for keyword in node.keywords if keyword.arg == key
            ]
            with suppress(OverflowError):
                year, month, day = (int(_number(part, {})) for part in parts[:3])
                return date(year, month, day)
            raise ValueError
        case _:
            number = _number(node, {})
            return int(number) if isinstance(node, ast.Constant) and isinstance(node.value, int) else number


def _number(node: ast.expr, known: Mapping[str, float]) -> float:
    """Arithmetic in floats, so that no power can take long."""
    result = math.nan
    with suppress(ArithmeticError):
        match node:
            case ast.Constant(value=int() | float() as value):
                result = float(value)
            case ast.Name(id=name) if name in known:
                result = known[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                result = -_number(operand, known)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                result = _ARITHMETIC[type(op)](_number(left, known), _number(right, known))
            case _:
                pass
    if not abs(result) < 1e100:
        raise ValueError
    return result


def _target(node: ast.expr | None) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))) | ast.Constant(value=str(name)):
            return name
        case _:
            return ""


class _Finder(ast.NodeTransformer):
    """`block` finds the named constants; `visit` then adds the bare numbers, and hooks them all."""

    def __init__(
        self, tree: ast.Module, comments: Mapping[int, tokenize.TokenInfo], lines: Sequence[str]
    ) -> None:
        self.found: dict[ast.AST, Constant] = {}
        self._comments, self._lines = comments, lines
        self._variables: dict[str, Constant] = {}
        self._derived: dict[str, list[tuple[str, ast.expr]]] = {}
        self._parameters = {
            node.name: [each.arg for each in node.args.args]
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef)
        }

    def block(self, statements: Sequence[ast.stmt], branch: bool = False) -> None:
        """What a branch or a loop assigns is part of the rule, and not a fact about the patient."""
        for node in statements:
            match node:
                case (
                    ast.Assign(targets=[target, *_], value=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    self._assign(target, value, branch)
                case ast.AugAssign(target=target, op=op, value=value):
                    name = _target(target)
                    if isinstance(op, ast.Mult | ast.Div):
                        self._rescale(name, ast.BinOp(ast.Name(name, ast.Load()), op, value))
                    else:
                        self._supersede(name)
                        if not branch and isinstance(op, ast.Add):
                            self._value(value, name)
                case ast.Expr(value=value) | ast.Return(value=ast.expr() as value) if not branch:
                    self._value(value, "")
                case ast.FunctionDef(args=arguments):
                    for each, default in zip(arguments.args[::-1], arguments.defaults[::-1], strict=False):
                        if constant := self._value(default, each.arg):
                            constant.default = True
                    outer, self._variables = self._variables, {}
                    self.block(node.body)
                    self._variables = outer
                case ast.If() | ast.For() | ast.While():
                    main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
                    self.block([*node.body, *node.orelse], branch or not main)
                case ast.Try() | ast.With() | ast.ClassDef():
                    self.block(node.body, branch)
                case _:
                    pass

    def _assign(self, target: ast.expr, value: ast.expr, branch: bool) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for each, part in zip(target.elts, value.elts, strict=False):
                self._assign(each, part, branch)
            return
        name = _target(target)
        if branch:
            # `if creatinine < 1: creatinine = 1` bounds an input, while `points = 0` only waits to be set.
            if name in self._variables and not self._variables[name].value:
                self._supersede(name)
        elif constant := self._value(value, name):
            self._supersede(name)
            self._variables[name] = constant
        else:
            self._rescale(name, value)
            if not any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(value)):
                self._supersede(name)

    def _supersede(self, name: str) -> None:
        if name in self._variables:
            self._variables[name].provisional = True

    def _rescale(self, name: str, value: ast.expr) -> None:
        read = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
        if len(read) == 1:
            self._derived.setdefault(min(read), []).append((name, value))

    def link(self) -> None:
        """By name and across scopes, since a function often converts the argument that it is given."""
        for constant in self.found.values():
            for name, value in self._derived.get(constant.name, ())[:8]:
                with suppress(ValueError):
                    constant.rescaled.append((name, _number(value, {constant.name: constant.number or 0})))

    def _value(self, node: ast.expr, name: str) -> Constant | None:
        try:
            value = _literal(node)
        except ValueError:
            for part, inner in self._parts(node, name):
                if (constant := self._value(part, inner)) and isinstance(node, ast.Dict):
                    constant.table = name
            return None
        if not name:
            return None
        leaves = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
        written = tuple(float(leaf) for leaf in leaves if isinstance(leaf, int | float) and abs(leaf) < 1e100)
        self.found[node] = Constant(len(self.found), value, name, self._comment(node), written)
        return self.found[node]

    def _parts(self, node: ast.expr, name: str) -> Iterator[tuple[ast.expr, str]]:
        """The expressions inside a larger one, each with the name that it is given, if any."""
        match node:
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    yield value, f"{name if isinstance(value, ast.Dict) else ''} {_target(key)}".strip()
            case ast.List(elts=items) | ast.Tuple(elts=items):
                yield from ((item, name if item.lineno in self._comments else "") for item in items)
            case ast.Call(func=function, args=arguments, keywords=keywords):
                called = _target(function)
                passes_on = called in ("strptime", "parse", "fromisoformat", "float", "int", "sum")
                names = self._parameters.get(called, [name] if passes_on else [])
                for at, argument in enumerate(arguments):
                    yield argument, names[at] if at < len(names) else ""
                if called not in ("print", "timedelta", "relativedelta"):
                    yield from ((keyword.value, keyword.arg or "") for keyword in keywords)
                if isinstance(function, ast.Attribute):
                    yield function.value, name if called == "date" else ""
            case ast.IfExp():
                return
            case _:
                yield from ((part, "") for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))

    def _comment(self, node: ast.expr) -> str:
        """The comment at the end of its line, or else one that stands alone just above it."""
        line = node.lineno - 1
        line -= line > 0 and not self._lines[line - 1].strip()
        above = self._comments.get(line)
        token = self._comments.get(node.lineno) or (
            above if above and above.line.lstrip()[0] == "#" else None
        )
        return token.string.lstrip("# ")[:200] if token else ""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern):
            return node
        if isinstance(node, ast.Constant) and node not in self.found and type(node.value) in (int, float):
            with suppress(ValueError):
                self.found[node] = Constant(len(self.found), _literal(node))
        if isinstance(node, ast.expr) and node in self.found:
            constant = self.found[node]
            if isinstance(node, ast.BinOp):  # In `bmi = 48 / 1.38 ** 2`, the inputs are inside the constant.
                self.generic_visit(node)
            return ast.Call(ast.Name(HOOK, ast.Load()), [ast.Constant(constant.index), node], [])
        return self.generic_visit(node)
