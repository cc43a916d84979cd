"""What a fit gives: the front, each formula's summary, and what follows from them."""
