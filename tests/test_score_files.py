"""Other people's score files, as they really save them."""

import json

import pytest

import paleale

EXPECTED = {"A": {"ms_pacman": 1705.8, "pong": -20.5}, "B": {"ms_pacman": 2311.0, "pong": 3.0}}


def read(tmp_path, text, name="scores.csv", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return paleale.report(tmp_path / name, **options).to_dict()["agents"]


def means(agents):
    return {
        name: {game: score["mean"] for game, score in agent["games"].items()}
        for name, agent in agents.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "game,A,B\nms_pacman,1705.8,2311\npong,-20.5,3\n",
        "game,A,Remarks,B\nms_pacman,1705.8,checked 2 times,2311\npong,-20.5,,3\n",
        "agent,game,score\nA,ms_pacman,1705.8\nA,pong,-20.5\nB,ms_pacman,2311\nB,pong,3",
        "\ufeffFinal scores;;\r\n;;\r\nGAME;A;B\r\nMs. Pac-Man;1.705,8;2.311\r\n\r\nPong;−20,5;3\r\nMedian;5;6\r\n",
        'Pong and others, 2027\nGame, A, B,\nMs. Pac-Man, "1,705.8", "2,311",\nPONG , -20.5, 3,\nSource: us\n',
        "Env\tA\tB\rMsPacman\t1 705,8 (12,0)\t2 311\rPong\t-20,5\t3\r",
        ",A,B\nMsPacmanNoFrameskip-v4,1705.80 ± 439.74,2311.00 ± 1.00\nALE/Pong-v5,-20.50 ± 0.10,3.00 ± 0.00\n",
        "|    | A | B |\n|:--|--:|--:|\n| MsPacman-v5 | 1705.80 ± 439.74 | **2311** |\n| Pong-v5 | -20.5 | 3† |\n",
        ",game,A mean,A std,B_mean,B_std\n0,ms_pacman,1705.8,1,2311,2\n1,pong,-20.5,3,3,4\n2,qbert,na,-,,\n",
        "sep=;\nScore;Algorithm;Game\n1705,8;A;ms_pacman\n-20,5;A;pong\nScore;Algorithm;Game\n2311;B;ms_pacman\n3;B;pong",
    ],
)
def test_the_same_table_in_many_forms(tmp_path, text):
    assert means(read(tmp_path, text)) == EXPECTED


def test_repeated_rows_are_trials_and_an_empty_one_is_not_dropped_silently(tmp_path):
    (agent,) = read(tmp_path, "game,score\npong,1\npong,2\npong,\npong,6\nqbert,5\n").values()
    assert agent["games"]["pong"].items() >= {"mean": 3, "trials": 3, "best": 6, "middle": 2}.items()
    assert agent["games"]["qbert"]["trials"] == 1 and agent["missing"] == {"pong": ["line 4 has no score"]}


def test_a_summary_is_not_taken_for_one_trial(tmp_path):
    games = read(tmp_path, "game,score,trials\npong,1 ± 2,5\nqbert,3 (4),\n")["scores"]["games"]
    assert [(score["std"], score["trials"]) for score in games.values()] == [(2, 5), (4, None)]


@pytest.mark.parametrize(
    "text",
    [
        "game,seed,frames,score\npong,0,1M,-20\npong,1,1M,-19\npong,1,2M,4\npong,0,2M,2\n",
        "game,frames,score\npong,1M,-20\npong,2M,2\npong,1M,-19\npong,2M,4\n",
        "game,frames,score\npong,2001234,2\npong,2000077,4\n",
    ],
)
def test_with_frames_only_the_last_rows_are_scores(tmp_path, text):
    assert read(tmp_path, text)["scores"]["games"]["pong"].items() >= {"mean": 3, "trials": 2}.items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game;A\npong;1,234\n", r"'1,234' \(line 2, column 'A'\) could be 1.234 or 1234"),
        ("game;A\npong;3\nqbert;1.234\n", "line 3.*--decimal"),
        ("game;A\npong;1,5\nqbert;2.5\n", "different decimal marks"),
        ("game,A\npong,1,234\n", "line 2 has more cells"),
        ("game,A\npong,good\nqbert,1\n", "'good'.*is not a number"),
        ("game,A\npong,12%\n", "raw scores"),
        ("game,A\npong,1e999\n", "not a number"),
        ("game,A\nbrekout,1\npong,2\n", "line 2: Unknown game 'brekout'"),
        ("game,score,reward\npong,1,2\n", "could both be the score"),
        ("pong,1\nqbert,2\n", "no header"),
        ("agent,pong,qbert\nA,1,2\n", "games are columns"),
        ("a,b\n1,2\n", "no column holds games"),
        ("game,score\n", "no scores"),
        ("game,A\npong,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, text, message):
    with pytest.raises(paleale.UsageError, match=f"scores.csv: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("decimal", "value"), [("point", 1234), ("comma", 1.234)])
def test_the_decimal_mark_can_be_given(tmp_path, decimal, value):
    assert means(read(tmp_path, "game;A\npong;1,234\n", decimal=decimal)) == {"A": {"pong": value}}


@pytest.mark.parametrize("name", ["result_hns.csv", "result_runtimes.md"])
def test_openrlbenchmarks_other_files_are_refused(tmp_path, name):
    with pytest.raises(paleale.UsageError, match="file of raw scores"):
        read(tmp_path, ",A\nPong-v5,1.1\n", name)


def test_dopamines_runs_in_turn_or_interleaved(tmp_path):
    records = [
        {"Iteration": i, "Value": 10 * run + i, "Agent": "C51"} for run in range(5) for i in range(199)
    ]
    (tmp_path / "mspacman.json").write_text(json.dumps(records))
    (tmp_path / "upndown.json").write_text(json.dumps(records))
    (tmp_path / "pong_CNN.json").write_text(
        json.dumps(sorted(records, key=lambda record: record["Iteration"]))
    )
    (tmp_path / "pong.vg.json").write_text("{}")
    report = paleale.report(tmp_path)
    agents = report.to_dict()["agents"]
    assert means(agents) == {"C51": {"ms_pacman": 218, "up_n_down": 218}, "C51 (CNN)": {"pong": 218}}
    assert agents["C51 (CNN)"]["games"]["pong"]["trials"] == 5
    assert report.agents[1].curves["pong"][2][:, 3].tolist() == [4e6, 23]


def test_stable_baselines_monitors(tmp_path):
    def write(folder, name, env_id, rewards, start=0):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        rows = "".join(f"{reward},900,{time},x\n" for time, reward in enumerate(rewards))
        header = json.dumps({"t_start": start, "env_id": env_id})
        (tmp_path / folder / name).write_text(f"#{header}\nr,l,t,note\n{rows}")

    write("ppo/first", "0.monitor.csv", "PongNoFrameskip-v4", [-21] * 80 + [10] * 50)
    write("ppo/first", "1.monitor.csv", "PongNoFrameskip-v4", [20] * 50, start=80)
    write("ppo/PongNoFrameskip-v4_2", "monitor.csv", None, [1, 2, 3, 6])
    score = paleale.report(tmp_path).to_dict()["agents"]["ppo"]["games"]["pong"]
    assert (score["trials"], score["best"], score["mean"]) == (2, 15, 9)
    assert means(paleale.report(f"Mine={tmp_path}/ppo/first").to_dict()["agents"]) == {"Mine": {"pong": 15}}
    (tmp_path / "monitor.csv").write_text('#{"env_id": "ALE/Pong-v5"};;\n\nR; L; T\n-20,5;9;1,25\n3;9;2,5\n')
    assert paleale.report(tmp_path / "monitor.csv").agents[0].games["pong"].mean == -8.75
    write("other", "monitor.csv", None, [1])
    with pytest.raises(paleale.UsageError, match="no env_id"):
        paleale.report(tmp_path / "other")
