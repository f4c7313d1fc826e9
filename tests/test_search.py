import json
import os
import signal
import struct
from itertools import product

import numpy as np
import psutil
import pytest
from helpers import contents

import paleale
from paleale.atari.ale_engine import load_ale
from paleale.atari.engine import Successors
from paleale.atari.games import GAMES
from paleale.atari.native.identity import machine_keys
from paleale.atari.native.machine import STATE_TYPE
from paleale.atari.native.snapshots import state_bytes
from paleale.experiments.branching import papers_start
from paleale.search.counting import Search
from paleale.search.estimate import branching_factor
from paleale.search.frontier import Frontier
from paleale.search.seen import SeenStates, fingerprints

engines = pytest.mark.parametrize("engine", ["ale", "native"])


class Graph:
    """An expander on a random graph, in which two nodes may share a key, as machines may share RAM."""

    thread_safe = True

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.batch_size, nodes = int(rng.integers(1, 30)), int(rng.integers(2, 250))
        self.edges = (np.arange(nodes)[:, None] + rng.integers(-3, 25, (nodes, 3))) % nodes
        self.key, self.over = rng.integers(0, 256, nodes).astype(np.uint8), rng.random(nodes) < 0.1
        self.start = self.reach(np.zeros((1, 1), int))

    def reach(self, nodes):
        flat = nodes.ravel()
        rows = np.arange(nodes.size).reshape(nodes.shape)
        return Successors(flat.astype(np.uint8)[:, None], self.key[flat, None], self.over[flat], rows)

    def expand(self, snapshots):
        return self.reach(self.edges[snapshots[:, 0]])


def naive_counts(start, successors, key, over, limit):
    seen, level, counts = {key(start)}, [start], [1]
    while counts[-1] < limit:
        found = (child for state in level if not over(state) for child in successors(state))
        level = [child for child in found if key(child) not in seen and not seen.add(key(child))]
        if not level:
            break
        counts.append(len(seen))
    return counts


@pytest.mark.parametrize("seed", range(40))
def test_both_methods_equal_a_naive_search_on_any_number_of_threads(seed):
    graph, limit = Graph(seed), [60, 10**6][seed % 2]
    expected = naive_counts(0, graph.edges.__getitem__, graph.key.__getitem__, graph.over.__getitem__, limit)
    for method, threads in product((Search.breadth_first, Search.iterative_deepening), (1, 3)):
        method(search := Search(graph, limit, threads=threads))
        assert search.counts == expected


def replayed_counts(game, limit, actions=None, frame_skip=1):
    """Counts with no snapshot at all: every state is reached by playing from power-on in ale-py."""
    game = GAMES[game]

    def reach(path):
        ale = load_ale(game.rom_path, system_random_seed=0)
        ale.reset_game()
        for action in np.repeat(path, frame_skip).tolist():
            ale.act(action)
        paddle = ale.cloneState().serialize()[:4] if game.has_paddle else b""
        return path, ale.getRAM().tobytes() + paddle, ale.game_over()

    def successors(state):
        return (reach([*state[0], action]) for action in actions or game.minimal_actions)

    return naive_counts(reach([]), successors, lambda state: state[1], lambda state: state[2], limit)


@engines
@pytest.mark.parametrize(
    ("game", "frame_skip", "limit"), [("breakout", 1, 30), ("freeway", 4, 12), ("pong", 3, 20)]
)
def test_counts_equal_those_of_unbroken_play(engine, game, frame_skip, limit):
    result = paleale.count_states(game, limit, engine=engine, frame_skip=frame_skip)
    assert result.counts == replayed_counts(game, limit, frame_skip=frame_skip)
    assert (result.published is None) == (frame_skip > 1)


def test_in_tetris_the_native_engine_is_right_and_ale_pys_restore_invents_a_state():
    assert paleale.count_states("tetris", 4).counts == replayed_counts("tetris", 4) == [1, 2, 3, 4]
    assert paleale.count_states("tetris", 4, engine="ale").counts == [1, 3, 4]


def test_on_ale_py_one_snapshot_and_action_can_give_two_states():
    """Its snapshots forget that a frame is unfinished, so the result depends on what ran before."""
    rams = {}
    for engine in "ale", "native":
        console = papers_start(GAMES["tetris"], engine)
        saved, rams[engine] = console.save(), set()
        for _ in range(2):
            console.restore(saved), console.play(bytes(1), 0)
            rams[engine].add(console.ram().tobytes())
        assert paleale.count_states("tetris", 20, method="both", engine=engine).methods_agree == (
            engine != "ale"
        )
    assert (len(rams["ale"]), len(rams["native"])) == (2, 1)


@pytest.mark.parametrize("game", sorted(GAMES.keys() - {"tetris", "tic_tac_toe_3d"}))
def test_the_engines_count_the_same(game):
    stock, native = (paleale.count_states(game, 70, engine=engine) for engine in ("ale", "native"))
    assert stock.counts == native.counts and native.status == "reached limit"


@pytest.mark.parametrize("game", GAMES)
def test_the_expanders_short_cuts_give_the_machines_that_plain_play_gives(game):
    engine, rng = paleale.open_engine(game), np.random.default_rng(0)
    for action in rng.integers(0, 18, 60).tolist():
        engine.play(bytes([action]) * 5, 0)
    for frame_skip in 1, 2:
        expander = engine.expander(range(18), frame_skip, "machine")
        first = expander.expand(expander.start.snapshots)
        second, saved = expander.expand(first.snapshots), engine.save()
        for one in rng.choice(18, 4, replace=False).tolist():
            for two in range(18):
                engine.restore(saved)
                engine.play(bytes([one] * frame_skip + [two] * frame_skip), 0)
                played = state_bytes(engine.box).copy().view(STATE_TYPE)
                found = second.snapshots[second.rows[first.rows[0, one], two]].view(STATE_TYPE)
                differing = {name for name in STATE_TYPE.names if (played[name] != found[name]).any()}
                assert differing <= {"swcha", "fire"} or first.over[first.rows[0, one]]
        engine.restore(saved)


@engines
@pytest.mark.parametrize("game", ["pitfall2", "space_war", "assault", "solaris"])
def test_the_papers_two_searches_disagree_only_because_it_resets_between_depths(engine, game):
    result = paleale.count_states(game, 100, method="both", engine=engine)
    assert result.methods_agree
    console, starts = papers_start(GAMES[game], engine), set()
    for _ in range(4):
        starts.add(console.ram().tobytes())
        console.play(bytes([1, 2]), 0)
        console.reset()
    assert len(starts) > 1


def test_resetting_between_depths_changes_the_counts():
    console, counts = papers_start(GAMES["space_war"], "native"), set()
    for _ in range(6):
        counts.add(tuple(paleale.count_states(console, 2000).counts))
        console.reset()
    assert len(counts) > 1


@engines
def test_klax_responds_at_once_in_its_cartridge_ram(engine):
    console = papers_start(GAMES["klax"], engine)
    expander = console.expander(range(18), 1, "ram")
    keys = expander.expand(expander.start.snapshots).keys
    assert (keys[:, :128] == expander.start.keys[:, :128]).all()
    assert len(np.unique(keys, axis=0)) == 18


@engines
def test_a_search_from_any_state_ends_when_the_states_run_out(engine):
    console = paleale.open_engine("breakout", engine)
    before = []
    while not console.play(bytes([1]), 0)[2]:
        before = [*before[-1:], console.save()]
    console.restore(before[0])
    result = paleale.count_states(console, 10**6)
    assert (result.status, result.depth, result.published) == ("exhausted", 2, None)
    assert console.save() == before[0]


def test_threads_and_the_full_action_set():
    one, three = (paleale.count_states("asterix", "20k", workers=n, actions="full") for n in (1, 3))
    assert one.counts == three.counts and (one.actions, one.published) == (18, None)
    assert one.counts[-1] >= 20_000 > one.counts[-2]


def test_a_search_that_would_outgrow_memory_keeps_its_finished_depths():
    stopped = paleale.count_states("pong", memory=0.0005)
    assert (stopped.status, stopped.finished) == (
        "out of memory",
        False,
    ) and "Lower --states" in stopped.error
    assert stopped.depth > 5 and stopped.counts == paleale.count_states("pong", stopped.counts[-1]).counts


def test_machine_identity_tells_more_apart_and_finds_equal_ram_that_diverges():
    ram, machine = (
        paleale.count_states("boxing", 3000, identity=identity) for identity in ("ram", "machine")
    )
    assert all(more >= fewer for more, fewer in zip(machine.counts, ram.counts, strict=False))
    assert machine.ram_diverges_at is None
    engine = paleale.open_engine("qbert")  # Its first frame changes no RAM, and its second does.
    assert paleale.count_states(engine, 10).counts == [1]
    assert paleale.count_states(engine, 10, identity="machine").ram_diverges_at == 2


def test_machine_identity_ignores_clocks_and_nothing_else():
    engine = paleale.open_engine("freeway")
    engine.play(bytes(9), 0)
    state = state_bytes(engine.box).copy().view(STATE_TYPE)
    state["last_hmove"] = state["dump_released"] = -50_000

    def differs(**changes):
        other = state.copy()
        for name, change in changes.items():
            other[name] += change
        keys = machine_keys(engine.game, np.concatenate([state, other]).view(np.uint8).reshape(2, -1))
        return (keys[0] != keys[1]).any()

    assert not differs(last_hmove=-999, dump_released=-999, music_read=-999, vsync_deadline=-999, side=1)
    assert not differs(cycle=76, timer_started=76)
    for name in "cycle", "timer_started", "ram", "registers", "pc", "position", "collisions", "carry", "bank":
        assert differs(**{name: 1})


@pytest.mark.parametrize(
    ("factor", "depth"), [(1, 1), (1, 1000), (2, 1), (2, 1000), (3, 12), (18, 5), (18, 1000)]
)
def test_the_estimate_is_exact_on_uniform_trees(factor, depth):
    assert branching_factor(sum(factor**level for level in range(depth + 1)), depth) == factor


@pytest.mark.parametrize(("states", "depth"), [(1_000_123, 1090), (1002, 1000), (3_900_000, 7), (4, 2)])
def test_the_estimate_solves_its_equation(states, depth):
    factor = branching_factor(states, depth)
    assert sum(factor**level for level in range(depth + 1)) == pytest.approx(states, rel=1e-10)


def test_fingerprints_keep_apart_states_that_differ_in_one_bit():
    keys = np.vstack([np.packbits(np.eye(1056, dtype=bool), axis=1), np.zeros((1, 132), np.uint8)])
    prints, seen = fingerprints(keys), SeenStates()
    multipliers = [[int(value) for value in half] for half in prints[7::8].T]  # Those of a byte that is 1.
    key = np.random.default_rng(0).integers(0, 256, (1, 132), np.uint8)
    sums = [sum(m * int(byte) for m, byte in zip(half, key[0], strict=True)) % 2**64 for half in multipliers]
    assert fingerprints(key).tobytes() == struct.pack("=2Q", *sums)
    assert seen.admit(prints, 1).all() and not seen.admit(prints, 2).any() and seen.count == 1057


def test_the_frontier_keeps_order_and_drops_shared_bytes():
    rng, frontier = np.random.default_rng(0), Frontier(16)
    snapshots = np.tile(rng.integers(0, 256, 7000, np.uint8), (1000, 1))
    snapshots[:, 100:120] = rng.integers(0, 256, (1000, 20))
    for part in np.split(snapshots, sorted(rng.integers(0, 1000, 70))):
        frontier.add(part)
    assert frontier.nbytes < snapshots.nbytes / 20
    batches = list(frontier.batches(10))
    assert max(map(len, batches)) <= 10 and (np.vstack(batches) == snapshots).all()
    assert frontier.count == frontier.nbytes == 0


def test_the_command_writes_tables_and_continues(cli, refused, tmp_path):
    code, out, _ = cli("branching", "boxing", "--states", "1k", "--out", tmp_path)
    assert code == 0 and out.splitlines()[1].split() == ["boxing", "18", "3", "1,099", "9.96", "3.92"]
    before = contents(tmp_path / "games")
    code, out, err = cli("branching", "pong,boxing", "--states", "1k", "--out", tmp_path, "--json")
    pong, boxing = json.loads(out)
    assert "Counting boxing" not in err and contents(tmp_path / "games").items() >= before.items()
    assert (pong["game"], pong["actions"], boxing["counts"]) == ("pong", 6, [1, 19, 235, 1099])
    assert (tmp_path / "counts.csv").read_text().splitlines()[:3] == [
        "game,depth,states",
        "boxing,0,1",
        "boxing,1,19",
    ]
    assert (tmp_path / "growth.png").exists() and len(
        (tmp_path / "branching.csv").read_text().splitlines()
    ) == 3
    assert "its states is 1000, not 2000" in refused("branching", "pong", "--states", "2k", "--out", tmp_path)


def test_a_crash_costs_only_its_game(tmp_path):
    def crash_freeway(progress):
        if progress.task == "Counting freeway" and len(progress.counts) > 3:
            for child in psutil.Process().children():
                if "serve()" in " ".join(child.cmdline()):
                    os.kill(child.pid, signal.SIGKILL)

    options = {"states": 4000, "engine": "ale", "workers": 1, "out": tmp_path}
    crashed, fine = paleale.branching("freeway,boxing", on_progress=crash_freeway, **options)
    assert (crashed.status, fine.status) == ("crashed", "reached limit") and "Killed" in crashed.error
    (again,) = paleale.branching("freeway", **options)
    assert again.finished and crashed.depth >= 3 and again.counts[: crashed.depth + 1] == crashed.counts
