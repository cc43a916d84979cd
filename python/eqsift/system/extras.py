"""Imports of optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, extra: str | None = None) -> ModuleType:
    """Import `module`, or say how to install it: by the extra that brings it, or else by its own name."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        what = f'".[{extra}]" in your clone of eqsift' if extra else module
        raise ModuleNotFoundError(f"this needs {module}: run pip install {what}", name=error.name) from error
