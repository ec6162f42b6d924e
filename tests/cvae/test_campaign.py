import numpy as np
import pytest

from afterquake.methods.cvae import campaign as module
from afterquake.methods.cvae.bands import band_modes, bands_around
from afterquake.methods.cvae.campaign import Campaign, loaded_response, run_campaign
from afterquake.structure.builder import building_model
from afterquake.studies.kim_song.paper import BUILDING
from afterquake.updating.disassembly.gauges import storey_gauges
from tests.kit.plane import shear_building


def test_a_campaign_resumes_and_ignores_the_number_of_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "RUNS_A_TASK", 2)
    building = shear_building(5)
    gauges = storey_gauges(building_model(building), building.sensors, range(2))
    campaign = Campaign(gauges.model, "x", bands_around(gauges.model_modes()[:, 0]), runs=6)
    whole = run_campaign(campaign, tmp_path, workers=1)
    assert np.median(whole["modes"][:, :, 0], axis=0) == pytest.approx(campaign.frequencies, rel=0.01)
    assert whole["seconds"][~whole["shaken"]].min() > 300 > np.median(whole["seconds"][whole["shaken"]])

    lost, *kept = sorted(campaign.folder(tmp_path).iterdir())
    lost.unlink()
    written = [path.stat().st_mtime_ns for path in kept]
    again = run_campaign(campaign, tmp_path, workers=2)
    assert all(np.array_equal(whole[name], again[name]) for name in whole)
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_mode_shapes_do_not_depend_on_the_time_step():
    model, random = building_model(BUILDING), np.random.default_rng(0)

    def stretch(rate):
        """How much more the loaded joint moves than the next, in the third mode."""
        response = loaded_response(model, rate, 0.05, "x", np.zeros(1500 * rate), 0.01, random)
        shape = band_modes(response[:6], rate, bands_around(np.array([6.94])))[0, 1:]
        return shape[0] / shape[1]

    assert stretch(50) == pytest.approx(stretch(100), abs=0.002)


def test_a_band_stops_short_of_its_neighbours():
    bands = bands_around(np.array([1.0, 3.0, 10.0]), np.array([1.0, 1.1, 3.0, 3.01, 7.5, 10.0]))
    assert bands == pytest.approx(np.array([[0.8, 1.05], [2.4, 3.075], [8.3, 12.0]]))
