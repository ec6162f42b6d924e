"""The baseline file and the SQLite store."""
