"""Too slow for CI. Name this file, with -s, to print the scores of docs/reference/quality.md."""

import numpy as np
from simulated_nuclei import f1_score, specimen


def test_many_simulated_stacks(apply):
    scores = {share: [] for share in (0.8, 1, 1.2, None)}
    for seed in range(100, 160):
        made = specimen(seed)
        for share, found in scores.items():
            step = f"nuclei diameter={share * made.diameter}um" if share else "nuclei"
            found.append(f1_score(apply(made.voxels, step, spacing=(made.plane_distance, 1, 1)), made.labels))
    for share, found in scores.items():
        print(f"diameter x {share}: mean {np.mean(found):.2f}, lowest five {np.sort(found)[:5].round(2)}")
    assert np.mean(scores[1]) >= 0.85
    assert np.mean(scores[None]) >= 0.8
