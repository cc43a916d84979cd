"""An estimator's options in the model document."""

import functools
import inspect
import logging
from contextlib import suppress
from typing import Any

from eqsift.columns.units import units_as_text
from eqsift.results.plain import as_plain
from eqsift.saving.fields import field
from eqsift.saving.schema import OPTIONS_OF_ONE_RUN
from eqsift.search.options import SearchOptions


@functools.cache
def _defaults(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters
    return {name: parameters[name].default for name in sorted(parameters.keys() - OPTIONS_OF_ONE_RUN)}


def describe_options(model: object, kind: type = SearchOptions) -> dict[str, Any]:
    """The options that were set and are plain data, which a random generator or a function is not."""
    options = {}
    for name, default in _defaults(kind).items():
        given = getattr(model, name)
        with suppress(TypeError):
            # To `bounds`, None and infinity are the same.
            value = as_plain(units_as_text(given) if name in ("units", "target_unit") else given)
            if value != default:
                options[name] = value
    return options


def read_options(entry: Any, kind: type = SearchOptions) -> dict[str, Any]:
    """The options that the constructor of `kind` takes. A model predicts without the others."""
    options, known = field(entry, "options", dict), _defaults(kind)
    for name in sorted(options.keys() - known.keys()):
        logging.getLogger("eqsift").warning(
            "the saved model's option %.40r is not known, so a new fit will go without it", name
        )
    return {name: value for name, value in options.items() if name in known}
