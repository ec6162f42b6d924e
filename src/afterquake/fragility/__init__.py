"""From demands to damage: fragility curves, damage states, limits passed, and the inspection list."""
