"""An earthquake's histories and demands, as files for other programs."""
