import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import checkpoint_arrays, contents, episodes_in, start_command, wait_until

import paleale

SMALL = ("--episode-frames", 600, "--eval-episodes", 1)
PONG = "pong/blob-prost_liang2016_episode_frames=600_seed={}"


def alone(folder, game="pong", **settings):
    return paleale.train(game, episode_frames=600, eval_episodes=1, out=folder, **settings).path


def test_a_dry_run_counts_the_papers_benchmark_and_writes_nothing(cli, tmp_path):
    code, out, _ = cli("sweep", "--games", "dqn49", "--trials", 24, "--out", tmp_path / "s", "--dry-run")
    assert code == 0 and "1,176 trials" in out and "core-hours" in out
    assert list(tmp_path.iterdir()) == []


def test_lists_from_flags_and_a_file_are_crossed(cli, tmp_path):
    text = 'games = ["Pong", "boxing"]\ntrials = 3\nframes = "1,000,000"\n[learner]\nalpha = [0.1, 0.5]'
    (tmp_path / "sweep.toml").write_text(text)
    flags = (
        "--config",
        tmp_path / "sweep.toml",
        "--features",
        "basic, B-PROS",
        "--seed",
        5,
        "--lambda",
        "0,0.9",
    )
    names = [task["name"] for task in json.loads(cli("sweep", *flags, "--dry-run", "--json")[1])["tasks"]]
    assert len(set(names)) == 2 * 3 * 2 * 2 * 2
    assert {"pong/basic_liang2016_seed=5", "boxing/b-pros_liang2016_alpha=0.1_lambda=0.0_seed=7"} <= set(
        names
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out s", "Name the games"),
        ("--games pong", "--out"),
        ("--games pong,pnog --out s", "Did you mean 'pong'"),
        ("--games pong --alpha 0.1,x --out s", "alpha must be a number"),
        ("--games pong --frames 1M,2M --out s", "frames needs exactly one value"),
        ("--games all --trials 10k --out s", "the limit is 100,000"),
        ("--games pong --seed 1,2 --trials 5 --out s", "either a list of seeds"),
        ("--games pong --partition long --out s", "only with --slurm"),
    ],
)
def test_mistakes(refused, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in refused("sweep", *arguments.split())
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_is_its_trials_and_grows_without_repeating_them(cli, refused, tmp_path):
    sweep = "sweep", "--games", "pong", *SMALL, "--out", tmp_path / "s"
    assert cli(*sweep, "--frames", "2k")[0] == 0
    first = tmp_path / "s" / PONG.format(0)
    assert contents(first) == contents(alone(tmp_path / "a", frames=2000))
    written = (first / "episodes.csv").stat().st_mtime_ns
    assert "3 trials: 3 done" in cli(*sweep, "--frames", "2k", "--trials", 3)[1]
    assert (first / "episodes.csv").stat().st_mtime_ns == written

    assert cli(*sweep, "--frames", "4k", "--trials", 3)[0] == 0
    expected = checkpoint_arrays(alone(tmp_path / "b", frames=4000, seed=2))
    assert checkpoint_arrays(tmp_path / "s" / PONG.format(2)) == expected
    assert "past this budget" in refused(*sweep, "--frames", "2k")
    assert paleale.status(tmp_path).counts == {"done": 5, "running": 0, "waiting": 0, "failed": 0}


def test_a_trial_that_diverges_or_is_killed_is_recorded_and_costs_no_other(cli, tmp_path):
    def kill_seed_1(progress):
        heartbeat = tmp_path / "skiing/blob-prost_liang2016_seed=1/progress.json"
        if progress.task == "Training skiing/blob-prost_liang2016_seed=1" and progress.done < 10_000:
            os.kill(json.loads(heartbeat.read_text())["pid"], signal.SIGKILL)

    options = {"alpha": [0.5, 1000], "trials": 2, "frames": "60k", "eval_episodes": 0, "out": tmp_path}
    state = paleale.sweep("skiing", on_progress=kill_seed_1, **options)
    assert [task.state for task in state.tasks] == ["done", "failed", "failed", "failed"]
    assert "diverged" in state.tasks[1].error and "Killed" in state.tasks[2].error
    assert cli("status", tmp_path)[1].count("failed   skiing") == 3
    out = cli("report", tmp_path)[1]
    assert "seed 1 failed: The worker process ended" in out and "(2 missing)" in out
    assert paleale.sweep("skiing", **options).counts == {"done": 2, "running": 0, "waiting": 0, "failed": 2}


@pytest.mark.parametrize("name", ["failure.txt", "evaluation.csv", "progress.json"])
def test_status_and_report_outlast_a_file_that_a_trial_removes_as_they_open_it(
    cli, tmp_path, monkeypatch, name
):
    doomed = alone(tmp_path / "run", frames=1000) / name
    alone(tmp_path / "other", frames=1000, seed=1)
    open_file = Path.open

    def open_too_late(path, *arguments, **options):
        if path == doomed:
            path.unlink(missing_ok=True)
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_too_late)
    for command in "status", "report":
        doomed.touch()
        code, out, _ = cli(command, tmp_path)
        assert code == 0 and "damaged" not in out and "failed:" not in out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_status_follows_a_sweep_and_a_signal_saves_its_trials(tmp_path, number):
    flags = "--games", "pong", "--trials", 3, "--workers", 2, *SMALL, "--out", tmp_path
    trials = [tmp_path / PONG.format(seed) for seed in range(2)]
    process = start_command("sweep", *flags)
    try:
        wait_until(lambda: min(map(episodes_in, trials)) > 2)
        state = paleale.status(tmp_path)
    finally:
        process.send_signal(number)
        process.communicate()
    assert state.counts == {"done": 0, "running": 2, "waiting": 1, "failed": 0} and state.seconds_left > 600
    assert process.returncode == 128 + number
    assert all((trial / "checkpoint.npz").exists() for trial in trials)
    assert paleale.status(tmp_path).counts["waiting"] == 3


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


# Only the test cluster will do: these tests must never submit to a real one.
needs_slurm = pytest.mark.skipif(
    not (
        shutil.which("sbatch")
        and os.environ.get("SLURM_CONF")
        and "test" in slurm("scontrol", "show", "config")
    ),
    reason="no test Slurm is running; see .ci/slurm.sh",
)


@needs_slurm
def test_on_slurm_a_trial_survives_a_time_limit_preemption_and_a_kill(cli, tmp_path):
    folder = tmp_path / "my sweep's folder"
    sweep = "sweep", "--games", "pong", "--trials", 2, "--frames", "1M", *SMALL, "--checkpoint-seconds", 1
    sweep += "--out", folder, "--slurm", "--slurm-memory", 1, "--slurm-option", "comment=a test"
    assert cli(*sweep)[0] == 0
    jobs, trial = json.loads((folder / "slurm/jobs.json").read_text()), folder / PONG.format(0)
    assert cli(*sweep)[0] == 0 and json.loads((folder / "slurm/jobs.json").read_text()) == jobs
    job, pids = jobs[PONG.format(0)], set()

    def next_life():
        def new_pid():
            with suppress(FileNotFoundError):  # The life before removes its heartbeat as it ends.
                pid = json.loads((trial / "progress.json").read_text())["pid"]
                return pid not in pids and paleale.status(trial).counts["running"] and pid

        pids.add(pid := wait_until(new_pid))
        before = episodes_in(trial)
        wait_until(lambda: episodes_in(trial) > before + 20)
        return pid

    try:
        next_life()
        slurm("scancel", "--signal=USR2", job)  # What Slurm sends before a time limit.
        next_life()
        slurm("scontrol", "requeue", job)  # What preemption does.
        pid = next_life()
        os.kill(pid, signal.SIGSTOP)  # So that it dies with no chance to save.
        slurm("scontrol", "requeue", job)
        os.kill(pid, signal.SIGKILL)
        next_life()
        wait_until(lambda: paleale.status(folder).counts["done"] == 2, pause=0.2)
    finally:
        slurm("scancel", *jobs.values())
    assert len(pids) == 4
    assert checkpoint_arrays(trial) == checkpoint_arrays(alone(tmp_path / "alone", frames="1M"))


@needs_slurm
def test_branching_on_slurm(cli, tmp_path):
    command = (
        "branching",
        "boxing",
        "pong",
        "--states",
        "1k",
        "--slurm",
        "--slurm-memory",
        1,
        "--out",
        tmp_path,
    )
    assert "2 games are with Slurm" in cli(*command)[2]
    wait_until(lambda: paleale.status(tmp_path).counts["done"] == 2, pause=0.2)
    assert json.loads(cli(*command, "--json")[1])[0]["counts"] == [1, 19, 235, 1099]
    assert (tmp_path / "growth.png").exists()


@needs_slurm
def test_slurms_refusal_is_passed_on(cli, tmp_path):
    code, _, err = cli("sweep", "--games", "pong", "--slurm", "--partition", "nowhere", "--out", tmp_path)
    assert code == 1 and "nvalid partition" in err
