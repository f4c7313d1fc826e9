"""The committed scores, against the sweep files that make them and the published tables."""

import csv
import random
import runpy
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import paleale

ROOT = Path(__file__).parents[1]
ABLATION = ROOT / "tuning/ablation.csv"
SCORE_FILES = sorted({*ROOT.glob("reproduction/*.csv"), *ROOT.glob("tuning/*.csv")} - {ABLATION})


@pytest.mark.parametrize("scores", SCORE_FILES, ids=lambda path: path.stem)
def test_every_committed_score_is_a_trial_of_its_sweep_file(scores):
    planned = {task.name for task in paleale.sweep(config=scores.with_suffix(".toml"), dry_run=True).tasks}
    rows = csv.DictReader(scores.read_text().splitlines())
    committed = ["{game}/{agent}_{protocol}_seed={seed}".format(**row) for row in rows]
    assert committed and len(set(committed)) == len(committed) and set(committed) <= planned


@pytest.mark.parametrize("sweep", sorted(ROOT.glob("tuning/held-out*.toml")), ids=lambda path: path.stem)
def test_the_held_out_games_are_the_seeded_draw_from_those_that_tuning_never_saw(sweep):
    unseen = sorted(game.name for game in paleale.games("dqn49") if game not in paleale.games("training"))
    assert tomllib.loads(sweep.read_text())["games"] == sorted(random.Random(2016).sample(unseen, 12))


@pytest.fixture(scope="module")
def ablation():
    return SimpleNamespace(**runpy.run_path(str(ABLATION.with_suffix(".py"))))


def test_the_manual_has_the_ablations_own_table(ablation):
    assert ablation.table() in (ROOT / "docs/tuned.md").read_text(encoding="utf-8")


def test_the_ablations_intervals_cover_known_effects_19_times_in_20(ablation):
    changes, is_on, games, _ = ablation.read_trials()
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        true = rng.normal(size=(len(changes), len(games)))
        noise = rng.normal(size=(len(is_on), len(games))) * np.geomspace(0.05, 0.3, len(games))
        found, margins = ablation.effects(is_on, 1 + is_on @ true + noise)
        covered.append(abs(found.mean(axis=1) - true.mean(axis=1)) <= margins)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
