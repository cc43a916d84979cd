"""A Python function that runs on NumPy, PyTorch or JAX arrays."""

import keyword
from collections.abc import Mapping

from eqsift.export.code import Binding, Code, CodeBuilder, distinct, words_of
from eqsift.export.exportable import Exportable
from eqsift.export.levels import Lookup, arguments
from eqsift.export.tree import Operator, build

_SPECIAL = """modules = {"numpy": "scipy.special", "torch": "torch.special", "jax.numpy": "jax.scipy.special"}
    special = importlib.import_module(modules[xp.__name__])"""

# PyTorch has only the logarithm of the gamma function's size.
_GAMMA = """gamma_function = getattr(special, "gamma", None) or (
        lambda u: xp.exp(special.gammaln(u)) * (1 - 2 * ((u < 0) & (xp.floor(u) % 2 == 1)))
    )"""

_BY_LEVEL = """


def by_level(labels, values, typical):
    def value(label):
        is_whole = isinstance(label, (float, numpy.floating)) and float(label).is_integer()
        return values.get(str(int(label) if is_whole else label).strip(), typical)

    return numpy.vectorize(value, otypes=[float])(labels)"""


class _Builder(CodeBuilder):
    needs_one = False

    def apply(self, operator: Operator, arguments: list[Code]) -> Code:
        # PyTorch's functions take only tensors.
        if "(" in operator["python"] and any(argument.is_constant for argument in arguments):
            self.needs_one = True
            arguments = [
                Code(f"{_factor(a)} * one", Binding.PRODUCT) if a.is_constant else a for a in arguments
            ]
        return super().apply(operator, arguments)


def _factor(code: Code) -> str:
    return code.text if code.binding >= Binding.PRODUCT else f"({code.text})"


def to_python(formula: Exportable, name: str, lookups: Mapping[str, Lookup]) -> str:
    """The source of a function of the formula's variables and of `xp`, the array namespace."""
    if (
        not name.isidentifier()
        or keyword.iskeyword(name)
        or name in ("numpy", "importlib", "getattr", "by_level")
    ):
        raise ValueError(f"{name!r} cannot name a Python function")
    reserved = (
        words_of("python") | {"one", "modules", "importlib", "getattr"} | ({"by_level"} if lookups else set())
    )
    taken = arguments(formula.variables, lookups)
    identifiers = distinct({column: formula.aliases[column] for column in [*taken, *lookups]}, reserved)
    inputs = {column: identifiers[column] for column in formula.variables}
    builder = _Builder("python", inputs, "xp.pi")
    value = build(formula, builder).text
    body = [
        f"# {identifier}: {column!r}" for column, identifier in identifiers.items() if identifier != column
    ]
    imports = "import numpy"
    for constant, lookup in lookups.items():
        values = dict(zip(lookup.levels, lookup.values, strict=True))
        found = f"by_level({identifiers[lookup.column]}, {values!r}, {lookup.typical!r})"
        body.append(f"{identifiers[constant]} = xp.asarray({found})")
    if inputs:
        body.append("# Integers would overflow. Floats keep their precision.")
        body += [f"{identifier} = 1.0 * {identifier}" for identifier in inputs.values()]
    has_gamma = "gamma_function(" in value
    if has_gamma or "special." in value:
        imports = "import importlib\n\n" + imports
        body += [_SPECIAL, _GAMMA] if has_gamma else [_SPECIAL]
    if builder.needs_one:
        body.append(
            f"one = xp.ones_like({next(iter(inputs.values()))})"
            if inputs
            else "one = xp.asarray(1.0, dtype=xp.float64)"
        )
    body.append(f"return {value}")
    parameters = ", ".join([*(identifiers[column] for column in taken), "xp=numpy"])
    imports += _BY_LEVEL * bool(lookups)
    return f"{imports}\n\n\ndef {name}({parameters}):\n" + "".join(f"    {line}\n" for line in body)
