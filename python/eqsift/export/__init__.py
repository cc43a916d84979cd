"""Formulas in other languages, one file for each. Operators are spelled as the engine's table says."""
