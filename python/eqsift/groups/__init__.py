"""Categories, and formulas whose constants vary by them."""
