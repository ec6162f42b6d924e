"""The verbs. Paths become records here."""
