"""MathML, which browsers typeset with no script and no network."""

import re
from html import escape
from xml.etree import ElementTree

from eqsift.export.exportable import Exportable
from eqsift.export.typeset import Notation, symbol, typeset

_CONTROL = r"[\x00-\x1f\ufffe\uffff]"

MATHML = Notation(
    letter=lambda letter: f"<mi>{letter}</mi>",
    text=lambda name: f"<mtext>{escape(re.sub(_CONTROL, ' ', name))}</mtext>",
    function=lambda name: f"<mi>{name}</mi>",
    number="<mn>%s</mn>",
    sign=lambda sign: f"<mo>{sign.replace('-', '−')}</mo>",
    negative='<mo form="prefix">−</mo>%s',
    gap='<mspace width="0.18em"></mspace>',
    brackets="<mrow><mo>(</mo><mrow>%s</mrow><mo>)</mo></mrow>",
    bars='<mrow><mo form="prefix">|</mo><mrow>%s</mrow><mo form="postfix">|</mo></mrow>',
    root="<msqrt>%s</msqrt>",
    fraction="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    superscript="<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
    subscript="<msub>%s%s</msub>",
)


def to_mathml(formula: Exportable, equals: str | None = None) -> str:
    """The formula, after the name `equals` and an equals sign if that is given.

    Browsers do not break a `<math>` element, so each term of a sum has its own and a line can end after it.
    """
    terms = ["" if equals is None else symbol(equals, MATHML) + '<mo form="infix">=</mo>']
    math = ElementTree.fromstring(f"<math>{typeset(formula._written, MATHML, formula.digits)}</math>")
    _tighten(math)
    for element in math:
        if element.tag == "mo" and element.text in ("+", "−") and not element.attrib:
            element.set("form", "infix")
            terms.append("")
        terms[-1] += ElementTree.tostring(element, encoding="unicode", short_empty_elements=False)
    return "<wbr/>".join(f'<math displaystyle="true">{term}</math>' for term in terms)


def _tighten(math: ElementTree.Element) -> None:
    """Do what TeX does unasked: small brackets stay small, and an index stands under its power."""
    for row in math.iter("mrow"):
        if (
            len(row) == 3
            and row[0].tag == "mo"
            and row[0].text in ("(", "|")
            and row.find(".//mfrac") is None
        ):
            row[0].set("stretchy", "false")
            row[2].set("stretchy", "false")
    for power in list(math.iter("msup")):
        if [child.tag for child in power[0]] == ["msub"]:
            power.tag = "msubsup"
            power[:1] = list(power[0][0])
        elif [child.tag for child in power[0]] == ["mi"]:
            power[0].append(ElementTree.Element("mspace", width="0.1em"))  # to clear the letter's slant
