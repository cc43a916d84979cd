"""Users' data as columns of numbers: their values, names, dates and units."""
