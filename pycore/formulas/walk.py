"""Work a formula out. Whatever `Walk.value` does not name is refused."""

import ast
import math
import re
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

from pycore.errors import listed, suggestion
from pycore.formulas.functions import ANY, FUNCTIONS, MisuseError
from pycore.formulas.syntax import Formula, quoted_name, quoted_text
from pycore.formulas.values import DATE, LABEL, NUMBER, TRUTH, NumpyArithmetic, Sums, Value
from pycore.graph import Arithmetic
from pycore.table.categories import match_levels
from pycore.table.columns import NO_LEVEL, number_text
from pycore.table.dates import day_of_iso

MOST_POWER = 100
_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_INSTEAD = {
    ast.BitXor: "Write ** for a power.",
    ast.BitAnd: "Join conditions with the word and.",
    ast.BitOr: "Join conditions with the word or.",
    ast.Invert: "Write not before a condition.",
}
_NUMPY = Sums(NumpyArithmetic())


class Walk:
    """`is_strict` takes a word that its column lacks for a mistake, as it is in the first table."""

    def __init__(
        self,
        formula: Formula,
        columns: Mapping[str, Value],
        arithmetic: Arithmetic,
        *,
        is_strict: bool = False,
    ) -> None:
        self._formula, self._columns, self._is_strict = formula, columns, is_strict
        self._do, self._error = Sums(arithmetic), formula.error
        self._knows_every_label = arithmetic.knows_every_label
        self.compared: set[str] = set()  # the labels that it told from the others

    def result(self) -> Value:
        found = self.value(self._formula.tree)
        if found.kind == NUMBER:
            return Value(NUMBER, self._do.finite(found.data))
        return found

    def condition(self, node: ast.expr) -> Any:
        if node is not self._formula.tree:
            return self._truth(node)
        found = self.value(node)
        if found.kind != TRUTH:
            raise self._no_condition(node, found)
        return found.data

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name():
                return self._column(node)
            case ast.Constant(value=str()) if self._formula.is_one_quote(node):
                return self._words(self._formula.words(node))
            case ast.Constant(value=bool() as truth):
                return Value(TRUTH, self._do.number(float(truth)), constant=float(truth))
            case ast.Constant(value=None):
                return Value(ANY, self._do.number(math.nan))
            case ast.Constant(value=int() | float() as number):
                return self._number(node, number if abs(number) < 1e308 else math.inf)
            case ast.UnaryOp(op=ast.Not()):
                return Value(TRUTH, self._do.negate(self._truth(node.operand)))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                sign = self._number(node, -1 if isinstance(node.op, ast.USub) else 1)
                return self._arithmetic(node, ast.Mult(), sign, self._as(NUMBER, node.operand))
            case ast.UnaryOp() | ast.BinOp() if type(node.op) in _INSTEAD:
                raise self._error(node, _INSTEAD[type(node.op)])
            case ast.BinOp():
                return self._binary(node)
            case ast.BoolOp():
                join = self._do.both if isinstance(node.op, ast.And) else self._do.either
                return Value(TRUTH, reduce(join, map(self._truth, node.values)))
            case ast.Compare():
                sides = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                truths = (self._comparison(node, op, left, right) for op, (left, right) in sides)
                return Value(TRUTH, reduce(self._do.both, truths))
            case ast.IfExp():
                return self._choice(node)
            case ast.Call(func=ast.Name() as name, keywords=[]):
                return self._call(node, name)
        problem = "A formula cannot hold this."
        if (text := self._formula.source(node)) in self._columns:
            problem = f"Put this name in backticks: {quoted_name(text)}."
        elif isinstance(node, ast.Tuple):
            problem += " Write decimals with a point, as in 1.5, and thousands as in 4000."
        raise self._error(node, problem)

    def _column(self, node: ast.Name) -> Value:
        name = self._formula.name(node)
        if name in self._columns:
            return self._columns[name]
        for whole in self._columns:
            if not whole.isidentifier() and self._formula.text.startswith(whole, node.col_offset):
                raise self._error(node, f"Put this name in backticks: {quoted_name(whole)}.")
        advice = suggestion(name, self._columns)
        if re.search(r"(?:[=!]=|\bin\b[^)\]]*)\s*$", self._formula.text[: node.col_offset]):
            advice = f"If it is a word, put it in quotes: {quoted_text(name)}. {advice}"
        raise self._error(node, f"The table has no column {listed([name])}. {advice}")

    def _words(self, words: str) -> Value:
        return Value(LABEL, self._do.number(0.0), (words,), words)

    def _number(self, node: ast.expr, number: float) -> Value:
        if not math.isfinite(number):
            raise self._error(node, "This is undefined, or too large to be a number.")
        return Value(NUMBER, self._do.number(float(number)), constant=float(number))

    def _as(self, kind: str, node: ast.expr, found: Value | None = None) -> Value:
        found = found or self.value(node)
        if kind == ANY or found.kind in (kind, ANY) or (kind, found.kind) == (NUMBER, TRUTH):
            return found
        advice = ""
        if kind == DATE and isinstance(found.constant, str):
            if not math.isnan(day := day_of_iso(found.constant)):
                return Value(DATE, self._do.number(day))
            advice = " Write it as '2024-01-31'."
        elif kind == DATE and found.constant is not None:
            advice = " Write a date in quotes, as '2024-01-31'."
        elif isinstance(node, ast.Name):
            advice = " If the column was misread, change its kind."
        raise self._error(node, f"This is {found.kind}, where {kind} is needed.{advice}")

    def _no_condition(self, node: ast.expr, found: Value) -> Exception:
        example = "== 'word'" if found.kind == LABEL else "> 0"
        return self._error(
            node, f"This is {found.kind}, not a condition. Compare it, as in {example}."
        )

    def _truth(self, node: ast.expr) -> Any:
        """A column of 0 and 1 serves as a condition."""
        found = self.value(node)
        if found.kind == TRUTH:
            return found.data
        if found.kind != NUMBER or found.constant is not None:
            raise self._no_condition(node, found)
        return self._do.negate(self._do.compare("equal", found.data, 0.0))

    def _binary(self, node: ast.BinOp) -> Value:
        left, right = self.value(node.left), self.value(node.right)
        if (
            isinstance(node.op, ast.Sub)
            and DATE in (left.kind, right.kind)
            and right.kind != NUMBER
        ):
            end, start = self._as(DATE, node.left, left), self._as(DATE, node.right, right)
            return FUNCTIONS["days"].apply(self._do, start, end)
        if isinstance(node.op, ast.Add | ast.Sub) and left.kind == DATE:
            days = self._as(NUMBER, node.right, right)
            return Value(DATE, self._do(_OPERATORS[type(node.op)], left.data, days.data))
        left, right = self._as(NUMBER, node.left, left), self._as(NUMBER, node.right, right)
        return self._arithmetic(node, node.op, left, right)

    def _arithmetic(self, node: ast.expr, op: ast.operator, left: Value, right: Value) -> Value:
        is_power = isinstance(op, ast.Pow) and isinstance(right.constant, float)
        if is_power and abs(float(right.constant or 0)) > MOST_POWER:
            raise self._error(node, f"A power can be {MOST_POWER} at most.")
        if isinstance(left.constant, float) and isinstance(right.constant, float):
            return self._number(
                node, float(self._sum(node, _NUMPY, op, left.constant, right.constant))
            )
        if is_power and right.constant == 2:  # which every format squares to the same last digit
            op, right = ast.Mult(), left
        return Value(NUMBER, self._sum(node, self._do, op, left.data, right.data))

    def _sum(self, node: ast.expr, do: Sums, op: ast.operator, a: Any, b: Any) -> Any:
        match op:
            case ast.Add() | ast.Sub():
                return do(_OPERATORS[type(op)], a, b)
            case ast.Mult() | ast.Div():
                return do.finite(do(_OPERATORS[type(op)], a, b))
            case ast.Pow():
                return do.unless_gap(do("add", a, b), do.finite(do("power", a, b)))
            case ast.FloorDiv():
                return do.finite(do.quotient(a, b))
            case ast.Mod():
                return do.remainder(a, b)
        raise self._error(node, "A formula cannot hold this operator.")

    def _comparison(self, node: ast.expr, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Any:
        do = self._do
        if isinstance(op, ast.In | ast.NotIn):
            options = right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) else [right]
            if not options:
                raise self._error(right, "List some values, as in Site in ('A', 'B').")
            is_among = self._is_among(left, options)
            return is_among if isinstance(op, ast.In) else do.negate(is_among)
        if isinstance(op, ast.Is | ast.IsNot):
            raise self._error(node, "Write == to compare, or is_missing(x) for a gap.")
        if isinstance(op, ast.Eq | ast.NotEq):
            if isinstance(left, ast.Constant):
                left, right = right, left
            is_equal = self._is_among(left, [right])
            return is_equal if isinstance(op, ast.Eq) else do.negate(is_equal)
        a, b = self._comparable(left, self.value(left), right, self.value(right))
        if isinstance(op, ast.Gt | ast.LtE):
            a, b = b, a
        is_less = do.compare("less", a, b)
        return is_less if isinstance(op, ast.Lt | ast.Gt) else do.negate(is_less)

    def _comparable(self, left: ast.expr, a: Value, right: ast.expr, b: Value) -> tuple[Any, Any]:
        kind = DATE if DATE in (a.kind, b.kind) else NUMBER
        return self._as(kind, left, a).data, self._as(kind, right, b).data

    def _is_among(self, node: ast.expr, options: list[ast.expr]) -> Any:
        found, others = self.value(node), list(map(self.value, options))
        for option, other in zip(options, others, strict=True):
            if other.kind == ANY:
                raise self._error(option, "Nothing equals a gap. Write is_missing(x).")
        if found.kind == LABEL and all(other.constant is not None for other in others):
            chosen = {self._place(found, *pair) for pair in zip(options, others, strict=True)}
            places = range(len(found.labels))
            return self._do.pick(found.data, [float(place in chosen) for place in places])
        matches = []
        for option, other in zip(options, others, strict=True):
            if found.kind == other.kind == LABEL:
                if not self._knows_every_label:
                    problem = (
                        "An export cannot compare the text of two columns. Use pycore predict."
                    )
                    raise self._error(option, problem)
                places = match_levels(other.labels, found.labels).tolist()
                sides = found.data, self._do.pick(other.data, list(map(float, places)))
            else:
                sides = self._comparable(node, found, option, other)
            matches.append(self._do.compare("equal", *sides))
        return reduce(self._do.either, matches)

    def _place(self, among: Value, node: ast.expr, wanted: Value) -> int:
        word = wanted.constant
        if not isinstance(word, str):
            word = str(bool(word)) if wanted.kind == TRUTH else number_text(word or 0.0)
        if word in among.labels:
            place = among.labels.index(word)
        else:
            place = int(match_levels([word], among.labels)[0])
        if place != NO_LEVEL:
            self.compared.add(among.labels[place])
        elif self._is_strict:
            advice = suggestion(word, among.labels[:2_000]) if word else "Write is_missing(x)."
            raise self._error(node, f"No row has {listed([word])} there. {advice}")
        return place

    def _choice(self, node: ast.IfExp) -> Value:
        do, truth = self._do, self._truth(node.test)
        yes, no = self.value(node.body), self.value(node.orelse)
        kinds = {yes.kind, no.kind} - {ANY}
        kind = next((k for k in (DATE, LABEL, NUMBER) if k in kinds), TRUTH)
        yes, no = self._as(kind, node.body, yes), self._as(kind, node.orelse, no)
        labels, otherwise = tuple(dict.fromkeys((*yes.labels, *no.labels))), no.data
        if no.labels:
            places = {label: float(place) for place, label in enumerate(labels)}
            otherwise = do.pick(no.data, [places[label] for label in no.labels])
        return Value(kind, do.unless_gap(truth, do("where", truth, yes.data, otherwise)), labels)

    def _call(self, node: ast.Call, called: ast.Name) -> Value:
        name = self._formula.name(called)
        function = FUNCTIONS.get(name.lower())
        if function is None:
            problem = f"There is no function {listed([name])}. {suggestion(name, FUNCTIONS)}"
            raise self._error(called, problem)
        given = node.args
        if len(given) == 2 and isinstance(given[1], ast.List | ast.Tuple):
            given = [given[0], *given[1].elts]
        takes = function.takes
        if 0 < function.most < len(given):
            problem = f"It has {len(given)} values, and the limit is {function.most}."
            raise self._error(node, f"{problem} Write it as {function.example}.")
        if not len(takes) <= len(given) <= max(function.most, len(takes)):
            raise self._error(node, f"Write it as {function.example}.")
        kinds = (*takes, *takes[-1:] * (len(given) - len(takes)))
        try:
            return function.apply(self._do, *map(self._as, kinds, given))
        except MisuseError as misuse:
            raise self._error(node, f"{misuse} Write it as {function.example}.") from None
