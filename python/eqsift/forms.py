"""The usual named curves, as templates: `SymbolicRegressor(template=forms.linear + 2 * forms.gaussian)`.

Each is a curve of one input. That is the table's only one, or the column that it is called with, as in
`forms.michaelis_menten("conc")`.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from eqsift.columns.names import VARIABLE, safe_aliases

_INPUT = "x"


class Form(str):
    """A template that is a sum of named curves. Constants that would share a name are numbered."""

    _curves: "tuple[_Curve, ...]" = ()
    parts: tuple[str, ...] = ()
    """The text of each curve."""
    bounds: Mapping[str, Sequence[float | str | None]] = {}
    """Those that the curves' meaning sets. The `bounds` of a fit override them."""

    @classmethod
    def _of(cls, curves: "Sequence[_Curve]", columns: Collection[str] = ()) -> "Form":
        counts, seen = Counter(name for curve in curves for name in curve.constants), Counter[str]()
        parts, bounds = [], {}
        for curve in curves:
            seen.update(curve.constants)
            names = {n: f"{n}_{seen[n]}" if counts[n] > 1 else n for n in curve.constants}
            names = {n: f"{own}_fit" if own.casefold() in columns else own for n, own in names.items()}
            parts.append(curve.written(names))
            for name, ends in curve.bounds.items():
                bounds[names[name]] = [names[end] if isinstance(end, str) else end for end in ends]
        form = cls(" + ".join(parts))
        form._curves, form.parts, form.bounds = tuple(curves), tuple(parts), bounds
        return form

    def __call__(self, column: str) -> "Form":
        """The same curves, of this column."""
        alias = safe_aliases([column])[column]
        return Form._of(
            [_Curve(curve.text, curve.bounds, alias) for curve in self._curves], {alias.casefold()}
        )

    def _over(self, aliases: Collection[str], quantities: Sequence[str]) -> "Form":
        """For a table with these columns, of which the `quantities` could be the curves' input."""
        is_open = any(curve.column is None for curve in self._curves) and _INPUT not in aliases
        if is_open and len(quantities) != 1:
            raise ValueError(
                f"a named form is a curve of one input, and there are {len(quantities)}; "
                'name its column, as in forms.linear("time")'
            )
        own = quantities[0] if is_open else _INPUT
        curves = [_Curve(curve.text, curve.bounds, curve.column or own) for curve in self._curves]
        return Form._of(curves, {alias.casefold() for alias in aliases})

    def __add__(self, other: str) -> Any:
        return Form._of(self._curves + other._curves) if isinstance(other, Form) else str(self) + other

    def __radd__(self, other: Any) -> Any:
        return self if other == 0 else other + str(self)  # `sum` starts from 0

    def __mul__(self, count: Any) -> "Form":
        return Form._of(self._curves * count)

    __rmul__ = __mul__


class _Curve:
    def __init__(
        self, text: str, bounds: Mapping[str, Sequence[float | str | None]], column: str | None = None
    ) -> None:
        self.text, self.bounds, self.column = text, bounds, column
        self.constants = [n for n in dict.fromkeys(re.findall(VARIABLE, text)) if n not in (_INPUT, "pi")]

    def written(self, names: Mapping[str, str]) -> str:
        names = {**names, _INPUT: self.column or _INPUT}
        return re.sub(VARIABLE, lambda match: names.get(match[0], match[0]), self.text)


def _form(text: str, **bounds: Sequence[float | str | None]) -> Form:
    return Form._of([_Curve(text, bounds)])


def polynomial(degree: int) -> Form:
    """`p0 + p1*x + p2*x**2 + ...`."""
    if degree < 0:
        raise ValueError(f"the degree of a polynomial cannot be {degree}")
    return _form(" + ".join(["p0", "p1*x", *(f"p{n}*x**{n}" for n in range(2, degree + 1))][: degree + 1]))


_POSITIVE = (0, None)
_BELL, _CAUCHY = "exp(-4*log(2)*((x - centre)/fwhm)**2)", "(1 + 4*((x - centre)/fwhm)**2)"

constant = _form("baseline")
proportional = _form("slope*x")
linear = _form("intercept + slope*x")
quadratic = polynomial(2)
cubic = polynomial(3)
power = _form("factor*x**exponent")
logarithmic = _form("intercept + slope*log(x)")
exponential = _form("amplitude*exp(rate*x)")
exponential_decay = _form("plateau + amplitude*exp(-rate*x)")
exponential_rise = _form("plateau*(1 - exp(-rate*x))")
biexponential = _form("fast*exp(-fast_rate*x) + slow*exp(-slow_rate*x)", fast_rate=("slow_rate", None))
arrhenius = _form("prefactor*exp(-activation/x)")
michaelis_menten = _form("Vmax*x/(Km + x)")
hill = _form("top/(1 + (ec50/x)**hill)", ec50=_POSITIVE)
four_parameter_logistic = _form(
    "bottom + (top - bottom)/(1 + (ec50/x)**hill)", ec50=_POSITIVE, top=("bottom", None)
)
logistic = _form("capacity/(1 + exp(-rate*(x - midpoint)))")
gompertz = _form("capacity*exp(-exp(-rate*(x - inflection)))")
gaussian = _form("height*exp(-((x - centre)/sigma)**2/2)")
lorentzian = _form(f"height/{_CAUCHY}")
pseudo_voigt = _form(f"height*(fraction/{_CAUCHY} + (1 - fraction)*{_BELL})", fraction=(0, 1))
sine = _form("offset + amplitude*sin(2*pi*frequency*x + phase)")
damped_sine = _form("offset + amplitude*exp(-damping*x)*sin(2*pi*frequency*x + phase)")
broken_line = _form("level + slope_before*min(x - knot, 0) + slope_after*max(x - knot, 0)")

NAMED: dict[str, Form] = {name: form for name, form in dict(vars()).items() if isinstance(form, Form)}
"""Every form here but `polynomial`, by name."""
