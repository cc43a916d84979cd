"""One run of the engine: its options and data, and what watches it, saves it or works for it."""
