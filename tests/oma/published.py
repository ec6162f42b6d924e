"""Frequencies of real structures, read from the peaks of their published records' spectra."""

NCREE = {
    "Case1": (1.131, 3.626, 6.285, 9.198, 12.096, 14.311),
    "Case2": (1.128, 3.625, 6.282, 9.193, 12.092, 14.296),
    "Case8": (1.122, 3.558, 6.262, 9.095, 11.935, 14.252),
}
UNISON = (0.51, 1.73)
BERKELEY = (1.05, 1.26)
DESK_MODELS = {"Flexible": 3.75, "Stiff": 7.97}


def worst_error(modes, frequencies):
    return max(min(abs(mode.frequency / frequency - 1) for mode in modes) for frequency in frequencies)
