"""Tables to try the search on."""
