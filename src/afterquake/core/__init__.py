"""The frozen, typed values that every layer shares."""
