"""Flexibility disassembly (Yang 2011): from a change in the flexibility matrix to each member's loss."""
