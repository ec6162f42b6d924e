"""The building file: its keys, their checks, and a draft of it from a record."""
