import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

from afterquake import KDME, RobustICA
from afterquake.novelty.detector import Detector, fit_detector
from afterquake.novelty.kurtosis import kurtosis_along_line


@pytest.fixture(scope="module")
def mixture():
    rng = np.random.default_rng(0)
    # Every combination of 17 quantiles: independent in the sample itself, so any error is the algorithm's.
    quantiles = [law.ppf((np.arange(17) + 0.5) / 17) for law in (stats.uniform, stats.laplace, stats.expon)]
    sources = rng.permutation(np.reshape(np.meshgrid(*quantiles), (3, -1)).T)
    return sources, sources @ rng.normal(size=(3, 3))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [KDME(), RobustICA()], ids=["KDME", "RobustICA"])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


def test_the_line_searchs_polynomials_are_the_kurtosis_and_its_slope(mixture):
    source, step, _ = (mixture[1] - mixture[1].mean(axis=0)).T
    fourth, second, slope = kurtosis_along_line(source, step)
    for mu in (-2.0, 0.3, 1.1):
        below, at, above = (stats.kurtosis(source + (mu + nudge) * step) for nudge in (-1e-5, 0, 1e-5))
        assert polyval(mu, fourth) / polyval(mu, second) ** 2 - 3 == pytest.approx(at)
        assert polyval(mu, slope) / polyval(mu, second) ** 3 == pytest.approx((above - below) / 2e-5, rel=1e-6)


@pytest.mark.parametrize("units", [(1, 1, 1), (1e-20, 1, 1e9)])
def test_robust_ica_recovers_mixed_sources_in_any_units(mixture, units):
    sources, mixed = mixture[0], mixture[1] * units
    ica = RobustICA().fit(mixed)
    found = ica.transform(mixed)
    assert np.abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1).min() > 0.999999
    np.testing.assert_allclose(np.cov(found.T, ddof=0), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(ica.inverse_transform(found), mixed, rtol=1e-6)


def test_a_repeated_column_adds_no_source(mixture):
    repeated = np.column_stack([mixture[1], mixture[1][:, 0]])
    assert RobustICA().fit_transform(repeated).shape == (17**3, 3)
    with pytest.raises(ValueError, match="n_components"):
        RobustICA(4).fit(repeated)


def test_a_constant_column_is_named():
    with pytest.raises(ValueError, match="Column 1 is constant"):
        KDME().fit([[1, 5], [2, 5], [4, 5]])


def test_the_estimators_chain_into_the_detector_that_the_method_uses(mixture):
    table = mixture[1][:400]
    chain = make_pipeline(MinMaxScaler(), RobustICA(2), KDME(2)).fit(table)
    # Far smaller than MinMaxScaler can take, as the paper's features are.
    detector = fit_detector(table * 1e-40, 2)
    np.testing.assert_allclose(detector.sources(table * 1e-40), chain[:-1].transform(table), atol=1e-6)
    assert np.corrcoef(detector.score(table * 1e-40), -chain.score_samples(table))[0, 1] > 0.9
    restored = Detector.from_arrays(detector.to_arrays("x_"), "x_")
    np.testing.assert_array_equal(restored.score(table * 1e-40), detector.score(table * 1e-40))
