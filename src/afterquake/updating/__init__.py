"""From a change of modes to the parts that caused it."""
