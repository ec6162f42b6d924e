"""The encoder of the convolutional beta-VAE: from a flexibility matrix to a point in the latent space."""

from collections.abc import Callable

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.methods.cvae.network.convolution import Array, halved, patches

CHANNELS = (1, 4, 8, 16)
LATENT_UNITS = 3
VALUES_AT_A_TIME = 250_000


def latent_means(encoder: Arrays, factors: Floats) -> Floats:
    """Windows by latent units. `factors` is windows by modes by sensors: each window's matrix is V' V."""
    side = factors.shape[-1]
    batch = max(1, VALUES_AT_A_TIME // side**2)
    pieces = (factors[first : first + batch].astype(np.float32) for first in range(0, len(factors), batch))
    return np.vstack([posterior(encoder, images(encoder, piece), side)[0].T for piece in pieces])


def images(scaling: Arrays, factors: Array) -> Array:
    """The scaled matrices, as pixels by batch."""
    vectors = factors.transpose(1, 2, 0)
    matrices: Array = sum(vector[:, None] * vector[None] for vector in vectors)
    return (matrices.reshape(-1, len(factors)) - scaling["offset"]) / scaling["scale"]


def posterior(
    weights: Arrays, image: Array, side: int, patches: Callable[[Array, int], Array] = patches
) -> tuple[Array, Array]:
    """Mean and log variance, each latent units by batch."""
    batch, hidden = image.shape[-1], image[None]
    for layer, width in enumerate(sides(side)[:-1]):
        kernel = weights[f"down{layer}"]
        mixed = kernel @ patches(hidden, width).reshape(kernel.shape[1], -1)
        hidden = elu(mixed + weights[f"down{layer}_bias"]).reshape(len(kernel), -1, batch)
    moments = weights["moments"] @ hidden.reshape(-1, batch) + weights["moments_bias"]
    return moments[:LATENT_UNITS], moments[LATENT_UNITS:]


def sides(side: int) -> tuple[int, ...]:
    """Of the image before and after each convolution."""
    return side, halved(side), halved(halved(side)), halved(halved(halved(side)))


def elu(values: Array) -> Array:
    arrays = values.__array_namespace__()
    return arrays.where(values > 0, values, arrays.exp(arrays.minimum(values, 0)) - 1)
