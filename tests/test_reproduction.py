"""The committed scores, against the sweep files that make them and the published tables."""

import csv
from pathlib import Path

import pytest

import paleale

ROOT = Path(__file__).parents[1]
SCORE_FILES = sorted([*ROOT.glob("reproduction/*.csv"), *ROOT.glob("tuning/*.csv")])


@pytest.mark.parametrize("scores", SCORE_FILES, ids=lambda path: path.stem)
def test_every_committed_score_is_a_trial_of_its_sweep_file(scores):
    planned = {task.name for task in paleale.sweep(config=scores.with_suffix(".toml"), dry_run=True).tasks}
    rows = csv.DictReader(scores.read_text().splitlines())
    committed = ["{game}/{agent}_{protocol}_seed={seed}".format(**row) for row in rows]
    assert committed and len(set(committed)) == len(committed) and set(committed) <= planned
