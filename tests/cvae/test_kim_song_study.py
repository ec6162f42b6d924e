import json

import pytest

from afterquake.studies.kim_song.paper import CASES
from afterquake.studies.kim_song.running import Size, run_at


def test_a_tiny_study_finds_the_column_and_draws_its_page(tmp_path, caplog):
    results = run_at(Size(50, 2, 2**14, 1, (1,)), tmp_path, {"El Centro": None}, CASES[:1])
    tables = json.loads(json.dumps(results.to_dict(), allow_nan=False))["cases"][0]["tables"]
    for name in ("like-latent/joint", "default/ordinary"):
        assert tables[name]["highest"] == "C3-1"
        assert tables[name]["losses"][0][2] == pytest.approx(0.5, abs=0.1)
    assert "synthetic motion stands in" in caplog.text
    assert "A synthetic motion stands in for El Centro." in results.text()
    assert "Latent space, standardised" in results.page.read_text()
    assert all("This is the quick run" in shown for shown in (results.text(), results.page.read_text()))
    assert "\nLine        1    2" in results.text()


def test_an_option_of_the_other_study_is_refused(cli):
    finished = cli("study", "kim-song", "--records", "folder")
    assert finished.returncode == 2
    assert "belongs to the eltouny-liang study" in finished.stderr
