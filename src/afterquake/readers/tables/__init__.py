"""Tables of numbers, as people and loggers save them."""
