"""Fitted models as JSON. The estimators import `writing`, and `reading` imports them."""
