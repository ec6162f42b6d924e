"""The most that is read, set well above real use."""

MAX_STOREYS = 300
MAX_CHANNELS = 2000
MAX_CORNERS = 200  # of an outline
MAX_LINES = 200  # of lateral resistance
MAX_COMPONENTS = 1000
MAX_BUILDING_FILE_BYTES = 2**21
MAX_FILE_BYTES = 2**33  # of a file that is read whole; miniSEED and .npy are read piece by piece
MAX_VALUES = 2**30  # held at once, over all channels
MAX_CELLS = 2**26  # in a spreadsheet's sheet
MAX_FILES = 100_000  # in a folder or an archive
MAX_ARCHIVE_BYTES = 2**32  # once expanded
MAX_EXPANSION = 200  # times an archive's own size, beyond FREE_ARCHIVE_BYTES
FREE_ARCHIVE_BYTES = 2**27
MAX_ARCHIVE_DEPTH = 4
CACHED_VALUES = 2**15  # as many as stay in the processor's cache while they are worked on
FILL_VALUE = 1e30  # a sample this large is a logger's mark for a missing one


def most_expanded(size: int) -> int:
    """The bytes to which a compressed file of this size may grow."""
    return min(max(FREE_ARCHIVE_BYTES, MAX_EXPANSION * size), MAX_ARCHIVE_BYTES)
