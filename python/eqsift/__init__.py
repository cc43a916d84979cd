"""eqsift finds formulas in data."""

import sys

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that the command starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Pickles name a class by the module that it was in. The classes of these modules are all public names here.
for _moved in ("account", "classifier", "front", "progress", "regressor", "rule_classifier"):
    sys.modules[f"{__name__}.{_moved}"] = sys.modules[__name__]
