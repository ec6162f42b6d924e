"""Ground motions and the modelled building's response."""
