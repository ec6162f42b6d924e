"""Training the beta-VAE as Kim & Song specify, on whichever device JAX sees."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from afterquake.core.arrays import Arrays, Floats
from afterquake.methods.cvae.network.autoencoder import initial_weights, losses
from afterquake.methods.cvae.network.convolution import Array
from afterquake.methods.cvae.network.encoder import LATENT_UNITS, VALUES_AT_A_TIME, images

BATCH = 32
OPTIMISER = optax.flatten(optax.radam(0.001))
# XLA leaves half of the widest vector registers unused unless it is asked.
compiled = partial(jax.jit, static_argnames="sigmoid", compiler_options={"xla_cpu_prefer_vector_width": 512})


def train(
    training: Floats, validation: Floats, epochs: int, seed: int, standardise: bool, resume: Arrays | None = None
) -> Iterator[Arrays]:
    """Yield a checkpoint after each epoch; one passed back as `resume` leads to the same end.

    The data are windows by modes by sensors, as `latent_means` takes them, and a checkpoint serves it as an encoder.
    Its `history` has a row an epoch: reconstruction error and divergence in training, then in validation.
    Matrices are divided by their largest entry, as published, or else each entry is standardised.
    """
    side = training.shape[-1]
    scaling = _scaling(training, standardise)
    weights = initial_weights(side, np.random.default_rng(seed))
    optimiser, history = OPTIMISER.init(weights), np.empty((0, 4))
    if resume:
        leaves, layout = jax.tree.flatten(optimiser)
        optimiser = jax.tree.unflatten(layout, [resume[f"optimiser{leaf}"] for leaf in range(len(leaves))])
        weights, history = {name: resume[name] for name in weights}, resume["history"]
    data = jnp.asarray(training, jnp.float32), jnp.asarray(validation, jnp.float32)
    for epoch in range(len(history), epochs):
        random = np.random.default_rng([seed, epoch])
        batches = [_batches(len(part), random) for part in data]
        beta = 0.1 * side**2 / LATENT_UNITS * annealing(epoch, epochs)
        weights, optimiser, trained = run_epoch(weights, optimiser, scaling, data[0], batches[0], beta, not standardise)
        validated = _evaluate(weights, scaling, data[1], batches[1], not standardise)
        history = np.vstack([history, np.concatenate([trained, validated])])
        saved = {f"optimiser{leaf}": value for leaf, value in enumerate(jax.tree.leaves(optimiser))}
        yield jax.device_get(weights | saved) | scaling | {"history": history}


def annealing(epoch: int, epochs: int) -> float:
    """The divergence's share of beta: of 200 epochs, none for 10 and a linear rise over the next 100."""
    return float(np.clip((epoch + 1 - epochs / 20) / (epochs / 2), 0, 1))


def device_name() -> str:
    return str(jax.devices()[0].device_kind)


@compiled
def run_epoch(
    weights: Arrays, optimiser: Any, scaling: Arrays, data: Array, batches: Any, beta: float, sigmoid: bool
) -> tuple[Arrays, Any, Array]:
    def objective(weights: Arrays, rows: Array, noise: Array) -> tuple[Array, Array]:
        terms = losses(weights, images(scaling, data[rows]), noise, data.shape[-1], sigmoid)
        return terms[0] + beta * terms[1], terms

    def step(state: tuple[Any, Any], batch: Any) -> tuple[tuple[Any, Any], Array]:
        gradient, terms = jax.grad(objective, has_aux=True)(state[0], *batch)
        updates, optimiser = OPTIMISER.update(gradient, state[1])
        return (optax.apply_updates(state[0], updates), optimiser), terms

    (weights, optimiser), terms = jax.lax.scan(step, (weights, optimiser), batches)
    return weights, optimiser, terms.mean(axis=0)


@compiled
def _evaluate(weights: Arrays, scaling: Arrays, data: Array, batches: Any, sigmoid: bool) -> Array:
    def terms(batch: Any) -> Array:
        return losses(weights, images(scaling, data[batch[0]]), batch[1], data.shape[-1], sigmoid)

    return jax.lax.map(terms, batches).mean(axis=0)


def _batches(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Shuffled rows, the last batch filled from the first, and the noise that samples the latent space."""
    steps = -(-count // BATCH)
    rows = np.resize(random.permutation(count), (steps, BATCH)).astype(np.int32)
    return rows, random.standard_normal((steps, LATENT_UNITS, BATCH), np.float32)


def _scaling(factors: Floats, standardise: bool) -> Arrays:
    if not standardise:
        # The largest entry of V' V is on its diagonal.
        return {"offset": np.zeros((1, 1), np.float32), "scale": np.full((1, 1), (factors**2).sum(axis=1).max(), "f4")}
    factors = factors.astype(float)
    mean = np.tensordot(factors, factors, axes=((0, 1), (0, 1))).reshape(-1, 1) / len(factors)
    centring = {"offset": mean, "scale": np.ones(1)}
    pieces = np.array_split(factors, 1 + len(factors) * len(mean) // VALUES_AT_A_TIME)
    variance = sum((images(centring, piece) ** 2).sum(axis=1, keepdims=True) for piece in pieces) / len(factors)
    return {"offset": mean.astype(np.float32), "scale": np.sqrt(variance).astype(np.float32)}
