"""From a formula's text to its tree. Links and model files carry formulas, so none is trusted."""

import ast
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from keyword import iskeyword, kwlist

from pycore import limits
from pycore.errors import SettingsError

_QUOTED = re.compile(r"""`(?:[^`]|``)*`|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)
_TYPESET = str.maketrans("‘’“”−×÷", "''\"\"-*/")  # as a word processor or a phone types them
_DERIVED = re.compile(r"\s*(?:(`(?:[^`]|``)+`)|([^=<>!`]+?))\s*=(?!=)\s*(.*)", re.DOTALL)
_NESTING = re.compile(r"\*\*|[-+*/%~@^&|(\[{:]|<<|>>|\.(?![0-9])|\b(?:not|if|await)\b")
_WORD = r"(?!(?:and|or|not|in|if|else|is)\b)\w+"
_KEYWORDS = set(kwlist) - {"and", "or", "not", "in", "if", "else", "is", "True", "False", "None"}
# What people write who know R, SQL or a spreadsheet. These only explain what has failed to parse.
_MISTAKES = {
    r"['\"`]": "This quote is never closed.",
    r"=>|=<|<>|[≤≥≠]": "Compare with ==, !=, <, <=, > or >=.",
    r"(?<![=!<>])=(?!=)": "Write == to compare.",
    r"&&|\|\||\b(?:AND|OR|NOT)\b|!(?!=)": "Write the words and, or and not, in small letters.",
    r"(?<![\w.])0[0-9]+": "A number cannot start with 0. Put a date or a code in quotes.",
    rf"\b(?:{'|'.join(sorted(_KEYWORDS))})\b": "Put this name in backticks, as in `class`.",
    r"\bif\b(?!.*\belse\b)|^if\b": "Write a condition as: 1 if Age > 60 else 0.",
    rf"\b{_WORD} +{_WORD}": "Put a name with spaces in backticks, as in `Body mass`.",
}


class FormulaError(SettingsError):
    """`start` and `end` say where in `formula` the mistake is."""

    def __init__(self, problem: str, formula: str, start: int, end: int) -> None:
        self.problem, self.formula = problem, formula
        self.start, self.end = start, max(end, start + 1)
        first = max(0, start - 50)
        shown, marks = formula[first : first + 100], min(self.end, first + 100) - start
        super().__init__(f"{problem}\n  {shown}\n  {' ' * (start - first)}{'^' * marks}")


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    tree: ast.expr

    def source(self, node: ast.expr) -> str:
        return self.text[node.col_offset : node.end_col_offset]

    def name(self, node: ast.Name) -> str:
        return _unquoted(self.source(node))

    def is_one_quote(self, node: ast.expr) -> bool:
        """And none of Python's other ways to write a string."""
        return len(_QUOTED.findall(self.source(node))) == 1

    def words(self, node: ast.Constant) -> str:
        return re.sub(r"\\(.)", r"\1", self.source(node)[1:-1])

    def error(self, node: ast.expr, problem: str) -> FormulaError:
        return FormulaError(problem, self.text, node.col_offset, node.end_col_offset or 0)

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """In the order in which it names them."""
        return tuple(dict.fromkeys(map(self.name, self._column_nodes)))

    @property
    def _column_nodes(self) -> list[ast.Name]:
        nodes = self._nodes
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = (node for node in nodes if isinstance(node, ast.Name) and node not in functions)
        return sorted(names, key=lambda node: node.col_offset)

    def with_renamed(self, old: str, new: str) -> str:
        """Its text, once a column has another name."""
        text = self.text
        for node in reversed(self._column_nodes):
            if self.name(node) == old:
                text = text[: node.col_offset] + quoted_name(new) + text[node.end_col_offset :]
        return text

    @property
    def texts(self) -> list[str]:
        """What it holds in quotes."""
        constants = (node for node in self._nodes if isinstance(node, ast.Constant))
        return [self.words(node) for node in constants if isinstance(node.value, str)]

    @property
    def has_equality(self) -> bool:
        kinds = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
        return any(isinstance(node, kinds) for node in self._nodes)

    @property
    def asks_for_gaps(self) -> bool:
        return any(isinstance(n, ast.Constant) and n.value is None for n in self._nodes)

    def with_constants(self, written: Callable[[str | float], str | None]) -> str:
        """Its text, with each word and number as `written` has it, where that is not None."""
        text, nodes = self.text, [n for n in self._nodes if isinstance(n, ast.Constant)]
        for node in sorted(nodes, key=lambda node: -node.col_offset):
            value = self.words(node) if isinstance(node.value, str) else node.value
            if isinstance(value, str | int | float) and (new := written(value)):
                text = text[: node.col_offset] + new + text[node.end_col_offset :]
        return text

    @property
    def conditions(self) -> list[ast.expr]:
        """The parts that `and` joins."""
        if isinstance(self.tree, ast.BoolOp) and isinstance(self.tree.op, ast.And):
            return self.tree.values
        return [self.tree]


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    limits.FORMULA.check(len(text), "The formula has")
    text = _tidied(text)
    if not text:
        raise FormulaError("The formula is empty.", text, 0, 0)
    plain = _in_ascii(text)
    _check_size(text, plain)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Formula(text, ast.parse(plain, mode="eval").body)
    except (SyntaxError, ValueError) as error:
        raise _explained(text, plain, getattr(error, "offset", 0) or len(text) + 1) from None


def parse_derived(entry: str) -> tuple[str, Formula]:
    """From NAME = FORMULA."""
    limits.FORMULA.check(len(entry), "The formula has")
    found = _DERIVED.fullmatch(entry)
    if found is None or not (name := " ".join(_unquoted(found[1] or found[2]).split())):
        problem = "Name the new column first, as in BMI = Weight / Height ** 2."
        raise FormulaError(problem, entry, 0, len(entry))
    return name, parse(found[3])


def quoted_name(name: str) -> str:
    """As a formula must write it."""
    if name.isidentifier() and not iskeyword(name):
        return name
    return f"`{name.replace('`', '``')}`"


def _unquoted(name: str) -> str:
    return (name[1:-1].replace("``", "`") if name.startswith("`") else name).strip()


def quoted_text(words: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", words) + "'"


def _tidied(text: str) -> str:
    pieces = _QUOTED.findall(re.sub(r"\s", " ", text).strip())
    return "".join(piece if len(piece) > 1 else piece.translate(_TYPESET) for piece in pieces)


def _in_ascii(text: str) -> str:
    """Letter for letter, with stand-ins for names and words, which are read from the text itself.

    Python would count places in bytes, and take µ for μ.
    """
    pieces = []
    for piece in _QUOTED.findall(text):
        if len(piece) > 1:
            pieces.append(
                "_" * len(piece) if piece[0] == "`" else "'" + "_" * (len(piece) - 2) + "'"
            )
        elif piece.isascii():
            pieces.append("?" if piece in "#\\" else piece)
        else:
            pieces.append("_" if f"a{piece}".isidentifier() else "?")
    return "".join(pieces)


def _check_size(text: str, plain: str) -> None:
    """Before Python's parser sees it, since that recurses, and a browser's stack is small."""
    depth = 0
    for place, letter in enumerate(plain):
        depth += (letter in "([{") - (letter in ")]}")
        if depth > limits.FORMULA_DEPTH.most:
            problem = f"Brackets are nested over {limits.FORMULA_DEPTH.most} deep."
            raise FormulaError(f"{problem} {limits.FORMULA_DEPTH.remedy}", text, place, place)
    limits.FORMULA_OPERATORS.check(len(_NESTING.findall(plain)), "The formula has")


def _explained(text: str, plain: str, offset: int) -> FormulaError:
    # What is in quotes or backticks can hold no mistake.
    shown = "".join(
        "?" * len(piece) if len(piece) > 1 else piece for piece in _QUOTED.findall(text)
    )
    for pattern, advice in _MISTAKES.items():
        if found := re.search(pattern, shown):
            return FormulaError(advice, text, found.start(), found.end())
    if plain.count("(") != plain.count(")"):
        problem = "The brackets do not pair up."
    elif offset > len(text):
        problem = "The formula ends too soon."
    else:
        problem = "This cannot stand here."
    return FormulaError(problem, text, offset - 1, offset)
