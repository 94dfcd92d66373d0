"""Readers that evaluate a formula as it is shown. Nothing here calls the product.

Each takes the shown form and the columns by name. They know ordinary mathematics only: any other
operator has to be defined in the form itself.
"""

import re
from xml.etree import ElementTree

import numpy as np
import sympy
from scipy.special import erf

_TYPESET = "(arc)?(sin|cos|tan)h?|exp|erf|cbrt|floor|ceil"
NUMPY = {name: getattr(np, name) for name in np.__all__ if isinstance(getattr(np, name), np.ufunc)}
NUMPY |= {"where": np.where, "inf": np.inf, "nan": np.nan, "erf": erf}
FUNCTIONS = {"ln": np.log, "min": np.minimum, "max": np.maximum} | {
    name: function for name, function in NUMPY.items() if re.fullmatch(_TYPESET, name)
}


def read_text(text, columns):
    """Python's own reading, once the names in backticks are looked up."""
    quoted = []

    def look_up(found):
        quoted.append(columns[found[1].replace("``", "`")])
        return f"QUOTED[{len(quoted) - 1}]"

    python = re.sub(r"`((?:[^`]|``)+)`", look_up, text)
    known = NUMPY | {"e": np.e, "pi": np.pi, "QUOTED": quoted, "__builtins__": {}}
    return eval(python, columns | known)


def read_sympy(expression, columns):
    function = sympy.lambdify([sympy.Symbol(name) for name in columns], expression)
    return function(*columns.values())


def read_latex(latex, columns):
    return _read(list(_latex_tokens(latex)), columns)


def read_mathml(mathml, columns):
    return _read(list(_mathml_tokens(ElementTree.fromstring(mathml))), columns)


# Both typeset forms become the same tokens: signs as strings, ("name", text) and ("number", text).

_GROUP = r"\{(?:\\.|[^{}\\]|\{(?:\\.|[^{}\\])*\})*\}"
_LATEX_TOKEN = re.compile(
    rf"\s*(\\boxed\{{\\text{_GROUP}\}}|\\text{_GROUP}|\\(?:operatorname|mathrm|begin|end)\{{\w+\}}"
    r"|\\(?:left|right).|\\[a-z]+|\\.|[\d.]+|.)"
)
_LATEX_SIGNS = {
    r"\left(": "(",
    r"\right)": ")",
    r"\left|": "abs(",
    r"\right|": ")",
    r"\cdot": "*",
    r"\times": "×",
    r"\frac": "fraction",
    r"\sqrt": "root",
    r"\infty": ("number", "inf"),
    r"\mathrm{NaN}": ("number", "nan"),
    r"\text{where}": "where",
    r"\text{and}": "and",
    r"\text{if }": "if",
    r"\text{otherwise}": "otherwise",
}
_LATEX_SPACING = {r"\,", r"\quad", r"\begin{cases}", r"\end{cases}", r"\\"}
_LATEX_WORDS = {
    r"\textbackslash{}": "\\",
    r"\textasciitilde{}": "~",
    r"\textasciicircum{}": "^",
    r"\textless{}": "<",
    r"\textgreater{}": ">",
    r"\textsuperscript{2}": "²",
    r"\ensuremath{\theta}": "θ",
}


def _latex_tokens(latex):
    for token in _LATEX_TOKEN.findall(latex):
        if token in _LATEX_SIGNS:
            yield _LATEX_SIGNS[token]
        elif token.startswith(r"\boxed"):
            yield "name", _printed(token[len(r"\boxed{\text{") : -2])
        elif token.startswith(r"\text"):
            yield _bare(_printed(token[len(r"\text{") : -1]))
        elif token.startswith(r"\operatorname"):
            yield "function", token[len(r"\operatorname{") : -1]
        elif token[1:] in FUNCTIONS:
            yield "function", token[1:]
        elif token[0].isdigit():
            yield "number", token
        elif token.isalpha():
            yield _bare(token)
        elif token not in _LATEX_SPACING:
            yield token


def _printed(text):
    """What LaTeX prints for text."""
    pieces = re.findall(r"\\[a-z]+\{[^}]*\}|\\.|.", text)
    assert not set(pieces) & set("&%$#_^~"), text
    return "".join(_LATEX_WORDS.get(each, each[-1]) for each in pieces if each not in "{}")


def _bare(name):
    """A name without a box must not look like anything else."""
    assert re.fullmatch(r"[^\W\d]\w*", name), name
    assert name not in {*FUNCTIONS, "e", "pi", "log"}
    return "name", name


def _mathml_tokens(element):
    def group(*children):
        return ["{", *(token for child in children for token in _mathml_tokens(child)), "}"]

    text, children = element.text, list(element)
    signs = [child.text if child.tag == "mo" else None for child in children]
    match element.tag:
        case "mi":
            yield ("name", text) if "border" in element.get("style", "") else _bare(text)
        case "mn" if text.startswith("−"):
            yield from ("-", ("number", text[1:]))
        case "mn":
            yield "number", text.replace("∞", "inf")
        case "mo" if text not in "\N{INVISIBLE TIMES}{":
            yield {"−": "-", "·": "*"}.get(text, text)
        case "mtext":
            yield text.strip()
        case "mfrac":
            above, below = children
            yield from ("fraction", *group(above), *group(below))
        case "msqrt":
            yield from ("root", *group(*children))
        case "msup":
            base, exponent = children
            yield from (*_mathml_tokens(base), "^", *group(exponent))
        case "mrow" if signs == [None, "\N{FUNCTION APPLICATION}", None]:
            yield from (("function", children[0].text), *_mathml_tokens(children[2]))
        case "mrow" if signs == ["|", None, "|"]:
            yield from ("abs(", *_mathml_tokens(children[1]), ")")
        case "mtr":
            value, condition = children
            yield from (*_mathml_tokens(value), "&", *_mathml_tokens(condition))
        case _:
            # A row cannot be seen, so it does not stand for brackets.
            assert element.tag in ("mrow", "mo", "mspace", "mtable", "mtd"), element.tag
            for child in children:
                yield from _mathml_tokens(child)


def _read(tokens, columns):
    """A formula, perhaps followed by: where f(a, b) = value & if b = 0, value & otherwise."""
    functions = dict(FUNCTIONS)
    starts = [at for at, token in enumerate(tokens) if token in ("where", "and")]
    for start, stop in zip(starts, [*starts[1:], None], strict=False):
        functions[tokens[start + 1][1]] = _defined(tokens[start + 2 : stop])
    reader = _Reader(tokens[: min(starts, default=None)], columns, functions)
    value = reader.sum()
    assert not reader.tokens, reader.tokens[::-1]
    return value


def _defined(tokens):
    equals = tokens.index("=")
    parameters = [token[1] for token in tokens[:equals] if token[0] == "name"]

    def function(*arguments):
        bound = dict(zip(parameters, arguments, strict=True))
        reader = _Reader(tokens[equals + 1 :], bound, FUNCTIONS)
        special = reader.sum_before("&", "if")
        condition = reader.sum_before("=") == reader.atom()
        return np.where(condition, special, reader.sum_before("&", "otherwise"))

    return function


class _Reader:
    """Works from left to right, in float64."""

    def __init__(self, tokens, columns, functions):
        self.tokens = tokens[::-1]
        self.columns = columns
        self.functions = functions

    def takes(self, token):
        return self.tokens[-1:] == [token] and self.tokens.pop()

    def sum_before(self, *closing):
        value = self.sum()
        for token in closing:
            assert self.takes(token), (token, self.tokens[::-1])
        return value

    def group(self):
        assert self.takes("{")
        return self.sum_before("}")

    def sum(self):
        value = -self.product() if self.takes("-") else self.product()
        while sign := self.takes("+") or self.takes("-"):
            value = value + self.product() if sign == "+" else value - self.product()
        return value

    def product(self):
        value = self.power()
        while self.takes("*") or (self.tokens and self.tokens[-1][0] == "name"):
            value = value * self.power()
        return value

    def power(self):
        value = self.atom()
        return value ** self.group() if self.takes("^") else value

    def atom(self):
        match self.tokens.pop():
            case "number", digits if self.takes("×"):
                assert self.takes(("number", "10"))
                assert self.takes("^")
                return np.float64(f"{digits}e{int(self.group())}")
            case "number", digits:
                return np.float64(digits)
            case "name", name:
                return self.columns[name]
            case "function", name:
                assert self.takes("(")
                arguments = [self.sum()]
                while self.takes(","):
                    arguments.append(self.sum())
                assert self.takes(")")
                return self.functions[name](*arguments)
            case "(":
                return self.sum_before(")")
            case "abs(":
                return np.abs(self.sum_before(")"))
            case "root":
                return np.sqrt(self.group())
            case "fraction":
                return self.group() / self.group()
            case token:
                raise AssertionError(f"cannot read {token!r}")
