"""The engineer's model: our plain table of modes, or ETABS's exported tables."""
