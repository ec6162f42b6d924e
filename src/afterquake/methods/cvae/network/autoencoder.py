"""The rest of the beta-VAE (Higgins and others, 2017) in JAX: its weights, its decoder and its loss."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.methods.cvae.network import convolution
from afterquake.methods.cvae.network.convolution import Array
from afterquake.methods.cvae.network.encoder import CHANNELS, LATENT_UNITS, elu, posterior, sides

# Each is the other's transpose. Left to itself, JAX would differentiate their gathers into slow scatters.
patches = jax.custom_vjp(convolution.patches, nondiff_argnums=(1,))
overlay = jax.custom_vjp(convolution.overlay, nondiff_argnums=(1,))
patches.defvjp(lambda image, side: (patches(image, side), None), lambda side, _, grad: (overlay(grad, side),))
overlay.defvjp(lambda taps, side: (overlay(taps, side), None), lambda side, _, grad: (patches(grad, side),))


def initial_weights(side: int, random: np.random.Generator) -> Arrays:
    """Glorot's uniform weights and zero biases, as Keras starts."""
    flat = CHANNELS[-1] * sides(side)[-1] ** 2
    # Name: the matrix's shape, its fan in plus fan out, and the layer's outputs.
    layers = {
        "moments": ((2 * LATENT_UNITS, flat), flat + LATENT_UNITS, 2 * LATENT_UNITS),
        "spread": ((flat, LATENT_UNITS), flat + LATENT_UNITS, flat),
    }
    for layer, (fewer, more) in enumerate(pairwise(CHANNELS)):
        layers[f"down{layer}"] = ((more, 9 * fewer), 9 * (fewer + more), more)
        layers[f"up{layer}"] = ((9 * fewer, more), 9 * (fewer + more), fewer)
    weights = {}
    for name, (shape, fans, outputs) in layers.items():
        weights[name] = (np.sqrt(6 / fans) * random.uniform(-1, 1, shape)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros((outputs, 1), np.float32)
    return weights


def decode(weights: Arrays, latent: Array, side: int, sigmoid: bool) -> Array:
    batch = latent.shape[-1]
    hidden = weights["spread"] @ latent + weights["spread_bias"]
    for layer in (2, 1, 0):
        taps = weights[f"up{layer}"] @ elu(hidden).reshape(CHANNELS[layer + 1], -1)
        image = overlay(taps.reshape(CHANNELS[layer], 9, -1, batch), sides(side)[layer])
        hidden = image + weights[f"up{layer}_bias"][..., None]
    return jax.nn.sigmoid(hidden[0]) if sigmoid else hidden[0]


def losses(weights: Arrays, image: Array, noise: Array, side: int, sigmoid: bool) -> Array:
    """Half the squared error summed over the matrix, and the Kullback-Leibler divergence: means over the batch."""
    mean, log_variance = posterior(weights, image, side, patches)
    error = decode(weights, mean + jnp.exp(log_variance / 2) * noise, side, sigmoid) - image
    divergence = mean**2 + jnp.exp(log_variance) - log_variance - 1
    return jnp.array([jnp.vdot(error, error), divergence.sum()]) / (2 * image.shape[-1])
