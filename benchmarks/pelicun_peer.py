"""`python pelicun_peer.py DEMANDS.csv STOREYS REPEATS ID...` prints pelicun's probabilities and its time, as JSON.

It runs in an environment of its own, since pelicun pins an older SciPy and pandas than Afterquake is tested with.
"""

import json
import sys
import time

import dlml
import pandas as pd
from pelicun.assessment import Assessment

LIBRARY = "seismic/building/component/FEMA P-58 2nd Edition"


def probabilities(demands, storeys, repeats, ids):
    """Of at least each state, keyed by "id storey direction"; and the seconds that the damage calculation took."""
    library, assessment = dlml.get_file(LIBRARY, "fragility.csv"), Assessment({"PrintLog": False, "Seed": 0})
    assessment.demand.load_sample(demands)
    assessment.demand.sample = pd.concat([assessment.demand.sample] * repeats, ignore_index=True)
    directional = pd.read_csv(library, index_col="ID").loc[ids, "Demand-Directional"]
    marginals = {"Units": "ea", "Location": "all", "Direction": directional.map({1: "1,2", 0: "0"}), "Theta_0": 1.0}
    assessment.stories = storeys
    assessment.asset.load_cmp_model({"marginals": pd.DataFrame(marginals)})
    assessment.asset.generate_cmp_sample()
    assessment.damage.load_model_parameters([str(library)], set(ids))
    started = time.process_time()
    assessment.damage.calculate()
    seconds = time.process_time() - started
    states = assessment.damage.ds_model.ds_sample
    shares = {" ".join(key[:3]): [float((column >= n).mean()) for n in range(1, 5)] for key, column in states.items()}
    return {"probabilities": shares, "seconds": seconds, "realisations": len(states)}


if __name__ == "__main__":
    print(json.dumps(probabilities(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])))
