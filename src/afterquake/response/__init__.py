"""How hard the ground and the building moved."""
