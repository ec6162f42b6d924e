import numpy as np
import pytest
from scipy.signal import correlate2d

from afterquake.methods.cvae.network.convolution import halved, overlay, patches
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.methods.cvae.network.training import annealing, train


@pytest.mark.parametrize("side", [1, 2, 7, 30])
def test_patches_make_a_strided_convolution_and_overlay_is_its_transpose(side):
    random = np.random.default_rng(side)
    image, kernel = random.standard_normal((side, side)), random.standard_normal((3, 3))
    taps = patches(image.reshape(1, -1, 1), side)
    expected = correlate2d(np.pad(image, 1), kernel, "valid")[::2, ::2]
    assert (kernel.ravel() @ taps[0, :, :, 0]).reshape(halved(side), -1) == pytest.approx(expected)
    other = random.standard_normal(taps.shape)
    assert (taps * other).sum() == pytest.approx((overlay(other, side).ravel() * image.ravel()).sum())


def test_annealing_is_the_papers():
    assert [annealing(epoch, 200) for epoch in (0, 9, 10, 59, 109, 199)] == pytest.approx([0, 0, 0.01, 0.5, 1, 1])


def test_training_finds_a_hidden_factor_and_resumes_to_the_same_end():
    random = np.random.default_rng(0)
    hidden = random.standard_normal(1500)
    factors = 1e-4 * (1 + 0.02 * hidden[:, None, None] * random.standard_normal((2, 5)))
    checkpoints = list(train(factors[:1400], factors[1400:], 30, 0, True))
    last = checkpoints[-1]
    assert last["history"][-1, 2] < 0.2 * 25 / 2  # the mean matrix would leave 25 / 2
    assert max(abs(np.corrcoef(unit, hidden)[0, 1]) for unit in latent_means(last, factors).T) > 0.97
    *_, resumed = train(factors[:1400], factors[1400:], 30, 0, True, checkpoints[20])
    assert all(np.array_equal(resumed[name], last[name]) for name in last)
