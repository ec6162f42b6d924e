import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from afterquake.novelty import bayesian
from afterquake.novelty.marginal import fit_marginal
from afterquake.novelty.max_entropy import Kernels, criterion, log_weights, moment_equations, multipliers

FIVE = np.array([0.2, 0.3, 0.4, 0.5, 0.6])
QUANTILES = (np.arange(2880) + 0.5) / 2880


def test_the_equations_of_a_small_sample():
    matrix, right = moment_equations(FIVE, np.array([1.0, 2.0]))
    np.testing.assert_allclose(matrix, [[0.4, 0.36], [0.18, 0.176]])
    np.testing.assert_allclose(right, [1, 0.8])


@pytest.mark.parametrize(
    ("powers", "lambdas", "log_densities", "theta"),
    [
        ((1, 2), (-20, 25), {0.4: 1.039138, 0.7: -1.210645}, -0.139241),
        ((0.5, 1.5), (-22.684772, 20.258085), {0.4: 1.028125}, -0.143268),
    ],
)
def test_the_density_of_a_small_sample(powers, lambdas, log_densities, theta):
    powers = np.array(powers, float)
    found = multipliers(FIVE, powers)
    np.testing.assert_allclose(found, lambdas, atol=1e-6)
    heights = Kernels.near(np.array(list(log_densities))).log_density(log_weights(powers, found))
    np.testing.assert_allclose(heights, list(log_densities.values()), atol=1e-6)
    assert criterion(FIVE, Kernels.near(FIVE), powers) == pytest.approx(theta, abs=1e-6)


@pytest.mark.parametrize(
    ("powers", "truth", "expected"),
    [
        ((1, 2), (-60, 60), (-60.00008, 60.00008)),
        ((0.5, 1.5), (-40, 45), (-40.000001, 45.000001)),
        ((1, 2), (-10, 8), (-14.957414, 12.391901)),  # these two are not nil at 1, which the equations assume
        ((1,), (2,), (2.911358,)),
    ],
)
def test_multipliers_of_a_known_density(powers, truth, expected):
    powers = np.array(powers, float)
    edges = np.linspace(0, 1, 100_001)
    heights = np.exp(-np.array(truth) @ ((edges[1:] + edges[:-1]) / 2) ** powers[:, None])
    sample = np.interp((np.arange(400_000) + 0.5) / 400_000, np.append(0, heights.cumsum() / heights.sum()), edges)
    np.testing.assert_allclose(multipliers(sample, powers), expected, rtol=2e-5)


def test_powers_one_and_two_give_the_gaussian_fit_of_a_sample_without_skew():
    half = np.random.default_rng(0).beta(2, 5, 200)
    sample = np.append(half, 1 - half)
    expected = -sample.mean() / sample.var(), 1 / (2 * sample.var())
    np.testing.assert_allclose(multipliers(sample, np.array([1.0, 2.0])), expected)


def test_coinciding_powers_are_rejected():
    assert criterion(FIVE, Kernels.near(FIVE), np.array([2.0, 2.0])) == np.inf


@pytest.mark.parametrize(
    ("truth", "sign", "divergence"),
    [
        (stats.norm(), 1, 0.0001),
        (stats.gumbel_r(), 1, 0.001),
        (stats.lognorm(0.5), 1, 0.004),
        (stats.lognorm(0.5), -1, 0.01),
        (stats.t(5), 1, 0.02),
        (stats.uniform(), 1, 0.06),
    ],
)
def test_the_fit_is_near_the_truth_and_its_tails_only_fall(truth, sign, divergence):
    sample = sign * truth.ppf(QUANTILES)
    density = fit_marginal(sample, np.random.default_rng(1))
    fresh = truth.ppf((np.arange(50_000) + 0.5) / 50_000)
    assert np.mean(truth.logpdf(fresh) - density.log_density(sign * fresh)) < divergence
    span = np.ptp(sample)
    line = np.linspace(sample.min() - span, sample.max() + span, 30_001)
    assert np.trapezoid(np.exp(density.log_density(line)), line) == pytest.approx(1, abs=0.006)
    outwards = np.linspace(0.01, 20, 2000) * span
    for tail in (sample.max() + outwards, sample.min() - outwards):
        assert np.diff(density.log_density(tail)).max() < 1e-3  # the ripple between grid points


@pytest.mark.parametrize("truth", [stats.gumbel_r(), stats.lognorm(0.5), stats.t(5)])
def test_against_a_gaussian_and_scipys_kde_in_the_body_and_the_tail(truth):
    sample = truth.rvs(2880, random_state=2)
    fits = fit_marginal(sample, np.random.default_rng(2)).log_density, stats.gaussian_kde(sample).logpdf
    gaussian = stats.norm(sample.mean(), sample.std()).logpdf
    body, tail = truth.ppf((np.arange(500) + 0.5) / 500), truth.isf(np.geomspace(1e-2, 1e-5, 50))
    ours, kde, normal = (np.mean(truth.logpdf(body) - fit(body)) for fit in (*fits, gaussian))
    assert ours < normal / 2
    assert ours < kde + 0.015
    ours, kde, normal = (np.abs(truth.logpdf(tail) - fit(tail)).mean() for fit in (*fits, gaussian))
    assert ours < min(kde, normal)


def test_expected_improvement_matches_scikit_learns_process():
    rng = np.random.default_rng(3)
    points, values, candidates = rng.random((12, 3)), rng.normal(size=12), rng.random((40, 3))
    lengths = np.array([0.2, 0.5, 1.5])
    process = GaussianProcessRegressor(Matern(lengths, nu=2.5), alpha=bayesian.NOISE, optimizer=None)
    mean, spread = process.fit(points, values).predict(candidates, return_std=True)
    gain = (values.min() - mean) / spread
    expected = spread * (gain * stats.norm.cdf(gain) + stats.norm.pdf(gain))
    found = bayesian.expected_improvement(points / lengths, values, candidates / lengths)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_the_optimiser_beats_random_search_with_the_same_budget():
    def cost(point):
        return np.inf if point[0] > 0.9 else float(np.sum(((point - (0.3, 0.7, 0.5)) * (3, 1, 0.3)) ** 2))

    rng = np.random.default_rng(4)
    guided = [bayesian.minimise(cost, lambda count: rng.random((count, 3)), rng)[1] for _ in range(7)]
    blind = [min(map(cost, rng.random((30, 3)))) for _ in range(7)]
    assert np.median(guided) < np.median(blind) / 3
