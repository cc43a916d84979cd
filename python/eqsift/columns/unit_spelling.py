"""Units as laboratories write them, such as `J/kg K` and `mPas`, as powers of the units that pint knows."""

import functools
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from eqsift.system.extras import require

MAX_LENGTH = 100
Powers = dict[str, float]
"""By pint's name of a unit, or by a factor such as `1e+03`."""

_PREFIX = "[fpnuμmcdhkMG]?"
_SYMBOL = re.compile(f"{_PREFIX}(m|g|s|A|K|mol|M|Hz|N|Pa|J|W|C|V|F|S|T|H|Wb|Ω|L|eV|Gy|Sv|Bq|Wh|Ah)")
# pint takes Nm for a count of yarn, and the s of Pas and Vs for a plural.
_PRODUCT = re.compile(
    f"({_PREFIX}(?:N|Pa|J|W|V|A|Ω|[Oo]hm|C|T|S|g|mol|m|L|eV))([cm]?m|s|h|K|k?g|mol|[Ll]|Hz)"
)
_TWO_MEANINGS = {
    r"W ?/ ?\(?mK|W[ *·.]?mK\^?\(?-1": "W/(m*K) or W/millikelvin",
    r"g ?/ ?\(?ms\b": "kg/(m*s) or kg/millisecond",
    r"^[kcm]?ms\^?\(?-[12]": "m/s or 1/millisecond",
    r"\bNm\^?\(?3": "N*m^3, or m^3 for a normal cubic metre",
    r"\bKm(ol)?\b": "k for kilo, or K* for kelvin",
    r"\bppt\b": "permille or 1e-12",
}
_BASIS = r"(?i:RH|r\.? ?h\.?|mol|wt\.?|vol\.?|at\.?|mass|[wvm]/[wvm])"
_PERCENT_OF = re.compile(rf"% ?\(({_BASIS})\)|% ?({_BASIS})(?!\w)|\b({_BASIS})[- ]?%")
_SYNONYMS = {
    r"(?i:\b(a\. ?u\b\.?|arb(itrary|\.)?( ?u(nits?|\.))?))|\b(pH|OD\d*|Abs|R[FL]U|CFU|cells?)\b": "1",
    r"(?i)^(-|none|unitless|ratio|fraction)$": "1",
    r"(?:°|\b[Dd]eg(?:rees?|\.)?) ?([CF])(?:elsius|ahrenheit)?\b": r"deg\1",
    r"(?:°|\b[Dd]eg(?:rees?|\.)?) ?K\b": "K",
    r"\b(mm|cm|in) ?Hg\b": r"\1Hg",
    r"\b([cm]?m|in) ?H2O\b": r"\1_H2O",
    r"\bgms?\b": "g",
    r"\b(?:square|sq) (\w+)|(\w+) squared\b": r"\1\2^2",
    r"\bcubic (\w+)|(\w+) cubed\b": r"\1\2^3",
    r"\^1/2\b": "^0.5",
    r"(?:US)?\$": "USD",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    r"\bK(g|J|Pa|Hz|W|N|V|Ω|[Oo]hm|eV|cal)\b": r"k\1",
    r"\bpp([mb])[vw]\b": r"pp\1",
    r"\bAU\b": "au",
    r"(?:√|\bsqrt|\brt(?=Hz)) ?(\([^()]*\)|\w+)": r"(\1)^0.5",
    r"\bper\b": "/",
    r"^[x×] ?(?=1)": "",
    r"^10(-\d)": r"10^\1",
}
_EXPONENT = r"[-+]?\d{1,2}(?:\.\d+)?(?![\d.]\d|\d)"
_TOKEN = re.compile(
    r"\s*(?:(?P<word>[^\W\d]+_(?:0|H2O(?:_\d+[CF])?|\d+[CF])|[^\W\d]+|[%‰°])|(?P<number>\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?)|(?P<open>\()|(?P<close>\))"
    r"|(?P<over>/)|(?P<times>[·⋅∙•×.-]|\*(?!\*)))"
)
_POWER = re.compile(
    rf"\s*(?:\*\*|\^)\s*(?:({_EXPONENT})|[({{]\s*({_EXPONENT}(?:\s*/\s*[1-9]\d?)?)\s*[)}}])|(-?\d)(?!\d)"
)


@functools.cache
def registry() -> Any:
    """The units that pint defines, and a few that it lacks."""
    units = require("pint", "units").UnitRegistry(on_redefinition="ignore")
    for definition in ("ppb = 1e-9", "permille = 1e-3 = ‰", "IU = [potency]"):
        units.define(definition)
    for length in ("mm", "cm", "m", "in"):
        units.define(f"{length}_H2O = {length} * 9806.65 * Pa / m")
    for currency in ("USD", "EUR", "GBP", "JPY", "CHF", "CNY"):
        units.define(f"{currency} = [{currency}]")  # no rate of exchange is fixed
    return units


@dataclass(frozen=True)
class Unit:
    """A unit as it was understood."""

    powers: Powers
    factor: float = 1.0
    basis: str = ""
    """What a percentage is of, as in `mol%`."""

    def __str__(self) -> str:
        def product(sign: int) -> list[str]:
            powers = ((name, sign * power) for name, power in self.powers.items())
            return [name + f"^{power:g}" * (power != 1) for name, power in powers if power > 0]

        above, below = [f"{self.factor:g}"] * (self.factor != 1) + product(1), product(-1)
        under = f"/({'*'.join(below)})" if len(below) > 1 else f"/{below[0]}" if below else ""
        return ("*".join(above) or "1") + under


def read_unit(text: str) -> Unit:
    """The unit that is meant. A `ValueError` says why there is none, and leaves the caller to say where."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters")
    text = re.sub("[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0> ", text.replace("º", "°"))
    text = re.sub("[−–]", "-", unicodedata.normalize("NFKC", text)).strip()
    basis = next(("".join(found).lower().replace(".", "") for found in _PERCENT_OF.findall(text)), "")
    text = _PERCENT_OF.sub("%", text)
    for spelling, meaning in _SYNONYMS.items():
        text = re.sub(spelling, meaning, text)
    for spelling, choices in _TWO_MEANINGS.items():
        if re.search(spelling, text):
            raise ValueError(f"it has two meanings; write it as in {choices}")
    powers, rest = _product(text)
    if rest.strip():
        raise ValueError("its brackets do not match")
    try:
        factor = math.prod(float(name) ** power for name, power in powers.items() if name[0].isdigit())
    except ArithmeticError:
        factor = 0
    if not 0 < factor < math.inf:
        raise ValueError("its factor is zero or out of range")
    return Unit(
        {name: power for name, power in powers.items() if power and not name[0].isdigit()}, factor, basis
    )


def _product(text: str) -> tuple[Powers, str]:
    """The powers up to a closing bracket, and the text from there. All that follows a slash divides."""
    powers: Powers = defaultdict(float)
    sign = 1
    while text.strip():
        if not (token := _TOKEN.match(text)):
            is_power = text.lstrip()[0] in "*^"
            raise ValueError(
                "a power in it is not a small number" if is_power else f"{text.lstrip()[0]!r} is no unit"
            )
        if token["close"]:
            break
        text = text[token.end() :]
        if token["times"] == "*" and sign < 0:
            raise ValueError("it has two meanings; write it as in a/(b*c) or a*c/b")
        if token["over"] or token["times"]:
            sign = -1 if token["over"] else sign
            continue
        if token["open"]:
            last, text = _product(text)
            if not text.strip():
                raise ValueError("its brackets do not match")
            text = text.lstrip()[1:]
        else:
            *others, name = _names(token["word"]) if token["word"] else [token["number"]]
            for other in others:
                powers[other] += sign
            last = {name: 1.0}
        exponent = 1.0
        if power := _POWER.match(text):
            exponent, text = (
                float(Fraction("".join(power[power.lastindex or 0].split()))),
                text[power.end() :],
            )
        for name, own in last.items():
            powers[name] += sign * own * exponent
    return powers, text


def _names(word: str) -> list[str]:
    """The one or two units in a word, by pint's names."""
    units = registry()
    word = {"%": "percent", "°": "degree", "dimensionless": "1"}.get(word, word)
    if word == "1":
        return [word]
    is_whole = _SYMBOL.fullmatch(word) or (word.islower() and units.parse_unit_name(word))
    if not is_whole and (product := _PRODUCT.fullmatch(word)):
        return [*_names(product[1]), *_names(product[2])]
    # Ohm, kOhm and RPM have capitals where pint has none. In a short symbol the case is the meaning.
    spellings = [word, re.sub("[A-Z][a-z]{2,}$", lambda name: name[0].lower(), word)]
    if word.isupper() and len(word) > 2 and not any(p for p, _, _ in units.parse_unit_name(word.lower())[:1]):
        spellings.append(word.lower())
    if known := next((spelling for spelling in spellings if units.parse_unit_name(spelling)), None):
        return [units.get_name(known)]
    raise ValueError(f"{word!r} is no known unit")
