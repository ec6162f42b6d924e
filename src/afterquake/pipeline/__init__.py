"""Match, check, split, measure, weigh, decide."""
