import json
import re
import subprocess
import sys
from itertools import chain

import numpy as np
import pytest
from helpers import checkpoint_arrays
from imageio_ffmpeg import count_frames_and_secs
from PIL import Image, ImageSequence

import paleale
from paleale.atari.palette import rgb_table
from paleale.cli.output import print_table, showing_progress
from paleale.experiments.evaluation import decisions, open_run
from paleale.experiments.play import EVALUATION, Series
from paleale.experiments.progress import Progress

TINY = ("--episode-frames", 600, "--eval-episodes", 0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return paleale.train("pooyan", episodes=5, episode_frames=900, eval_episodes=2, out=folder)


def test_help_needs_no_heavy_import():
    script = (
        "import sys; from paleale.cli.main import run; run(['train', '--help'])\n"
        "assert not {'numba', 'matplotlib', 'ale_py'} & sys.modules.keys()"
    )
    text = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert all(flag in text for flag in ("--lambda", "--no-averaging", "--tile-width", "--eval-episodes"))


def test_train_prints_one_json_document_and_has_a_default_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli(
        "train", "Ms. Pac-Man", "--frames", "2k", *TINY, "--no-averaging", "--lambda", 0.5, "--json"
    )
    result = json.loads(out)
    assert code == 0 and "Training ms_pacman" in err
    expected = {"game": "ms_pacman", "features": "blob-prost", "protocol": "liang2016", "engine": "native"}
    assert result.items() >= (expected | {"seed": 0, "episodes": 4, "eval_mean": None}).items()
    settings = json.loads((tmp_path / "runs/ms_pacman-blob-prost-liang2016-0/run.json").read_text())[
        "settings"
    ]
    assert (settings["averaging"], settings["lambda"]) == (False, 0.5)


def test_a_run_resumes_by_its_folder_alone(cli, refused, tmp_path):
    folder, unusual = tmp_path / "run", ("--alpha", 0.1, "--protocol", "bellemare2013", *TINY)
    cli("train", "asterix", "--episodes", 1, *unusual, "--out", folder)
    assert json.loads(cli("train", "--out", folder, "--json")[1])["episodes"] == 1
    assert cli("train", "--out", folder, "--frames", "2k")[0] == 0
    cli("train", "asterix", "--frames", "2k", *unusual, "--out", tmp_path / "unbroken")
    assert checkpoint_arrays(folder) == checkpoint_arrays(tmp_path / "unbroken")
    assert "its alpha is 0.1" in refused("train", "--out", folder, "--alpha", 0.2)
    assert "Write --out before it" in refused("train", folder)
    assert "Write --run before it" in refused("verify", folder)
    assert "Name one of the runs in it" in refused("evaluate", tmp_path)


def test_games_may_be_arguments_or_a_flag(cli):
    for games in ["pong", "qbert"], ["--games", "pong,qbert"], ["--games", "pong", "qbert"]:
        assert json.loads(cli("sweep", *games, "--dry-run", "--json")[1])["trials"] == 2
    assert (
        json.loads(cli("branching", "--games", "boxing", "--states", 5, "--json")[1])[0]["game"] == "boxing"
    )


def test_a_table_wraps_in_a_narrow_terminal_and_its_text_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(("Agent", "Score"), [("[red] :smile: " + "a long name " * 6, "1,234.5")], (0,))
    text = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out)
    assert max(map(len, text.splitlines())) <= 40 and "1,234.5" in text and "[red] :smile:" in text


def test_progress_stops_at_its_total(capsys):
    with showing_progress() as show:
        show(Progress("Training pong", 13_400, 10_000, "frames"))
    assert capsys.readouterr().err == "Training pong: 10k/10k frames\n"


def test_train_ends_with_a_curve(cli, tmp_path):
    code, out, _ = cli("train", "asterix", "--episodes", 20, *TINY, "--out", tmp_path)
    assert code == 0 and "*" in out and str(tmp_path / "curve.png") in out


@pytest.mark.parametrize(
    "text",
    [
        'game = "pong"\nframes = 500\nalpha = 0.25\nseed = 3\neval_episodes = 0',
        '\ufeff# A title\r\n\r\nGame = "Pong"\r\nFRAMES = "0.5k"\r\nseed = 3\r\n'
        'eval-episodes = 0\r\n[learner]\r\nalpha = "0.25"',
    ],
)
def test_flags_override_a_config_file(cli, tmp_path, text):
    (tmp_path / "my.toml").write_bytes(text.encode())
    assert cli("train", "--config", tmp_path / "my.toml", "--seed", 4, "--out", tmp_path / "run")[0] == 0
    settings = json.loads((tmp_path / "run/run.json").read_text())["settings"]
    assert settings.items() >= {"game": "pong", "frames": 500, "alpha": 0.25, "seed": 4}.items()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"lamda = 0.5", "Unknown setting 'lamda'. Did you mean 'lambda'?"),
        (b"frames = 2M", "not valid TOML"),
        (b"gamma = 2", "gamma must be between 0 and 1"),
        (b"alpha = 1\n[learner]\nalpha = 2", "given twice"),
        ("alpha = 1".encode("utf-16"), "not UTF-8"),
        (b"#" * 2_000_000, "over 1 MB"),
    ],
    ids=range(6),
)
def test_a_bad_config_file(refused, tmp_path, content, message):
    (tmp_path / "my.toml").write_bytes(content)
    err = refused("train", "pong", "--config", tmp_path / "my.toml", "--out", tmp_path / "run")
    assert message in err and "my.toml" in err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train", "Name a game"),
        ("train pnog", "Did you mean 'pong'?"),
        ("train warlords", "two players"),
        ("train pong --frames lots", "frames must be a whole number"),
        ("train pong --frames -5", "frames must be between"),
        ("train pong --epsilon 7", "epsilon must be between 0 and 1"),
        ("train pong --features blobprots", "Did you mean 'blob-prost'?"),
        ("train pong --episode-frames 100", "Lower --noops"),
        ("train pong --config missing.toml", "Cannot read missing.toml"),
        ("train pong --frams 1M", "--frams"),
        ("train pong,qbert", "paleale sweep --games pong,qbert"),
        ("train pong qbert", "Unexpected qbert"),
        ("branching pong --out table.csv", "looks like a file"),
        ("branching pong --along radnom", "or the word random"),
        ("report dqn --out page.pdf", "must end in .html"),
        ("report liang2016-table1 --baseline dqn", "among the inputs"),
        ("evaluate nowhere", "not a run folder: it does not exist"),
        ("watch nowhere --out film.avi", ".gif or .mp4"),
        ("branching", "Name at least one game"),
        ("branching pong --states 1e12", "states must be between"),
        ("branching pong --method dfs", "Unknown method"),
        ("branching pong --engine ale --identity machine", "needs --engine native"),
        ("verify joust", "two players"),
    ],
)
def test_mistakes_get_one_message_and_leave_nothing(refused, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in refused(*arguments.split())
    assert list(tmp_path.iterdir()) == []


def test_divergence_fails_the_trial(cli, tmp_path):
    code, out, err = cli("train", "skiing", "--alpha", 1000, "--out", tmp_path)
    assert (code, out) == (1, "") and "Learning diverged" in err


def test_evaluate(cli, run):
    assert json.loads(cli("evaluate", run.path, "--json")[1])["scores"] == run.evaluation.scores
    assert "over 3 episodes" in cli("evaluate", run.path, "--episodes", 3, "--seed", 5)[1]


def test_a_gif_shows_every_screen_at_real_speed(cli, run, tmp_path):
    filmed = json.loads(cli("watch", run.path, "--out", tmp_path / "play.GIF", "--json")[1])
    assert filmed["score"] == run.evaluation.scores[0]
    agent, settings = open_run(run.path)
    series, milliseconds = Series(settings, EVALUATION), 0
    with Image.open(tmp_path / "play.GIF") as film:
        for _, picture in zip(
            chain(decisions(agent, series), [None]), ImageSequence.Iterator(film), strict=True
        ):
            assert (
                np.asarray(picture.convert("RGB"))[:, ::2] == rgb_table("NTSC")[series.episodes.screen]
            ).all()
            milliseconds += picture.info["duration"]
    assert milliseconds == pytest.approx((filmed["frames"] + 5) / 60 * 1000, abs=10)


def test_an_mp4(cli, run, tmp_path):
    assert cli("watch", run.path, "--out", tmp_path / "-a film's.mp4", "--frames", 300)[0] == 0
    assert count_frames_and_secs(tmp_path / "-a film's.mp4")[0] == 61


def test_games(cli):
    listed = {row["game"]: row for row in json.loads(cli("games", "--json")[1])}
    assert len(listed) == 104
    assert listed["pong"].items() >= {"actions": 6, "controller": "paddle", "height": 210}.items()
    assert len(cli("games", "training")[1].splitlines()) == 10


def test_verify(cli, run):
    code, out, _ = cli("verify", "pong", "klax", "--frames", 300)
    assert code == 0 and "2 of 2 games are the same" in out
    (verdict,) = json.loads(cli("verify", "--run", run.path, "--frames", 300, "--json")[1])
    assert (verdict["game"], verdict["frames"], verdict["difference"]) == ("pooyan", 300, None)
