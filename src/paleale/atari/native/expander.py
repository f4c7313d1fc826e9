"""Try every action in a batch of states, running as little as will give the same results.

Actions share a run for as long as the game has read no input in which they differ. The run goes
in short slices, and a slice that reads such an input is run again for the actions that differ.

Runs also *meet*: games mostly read their inputs before the picture starts, and forget or
overwrite much of what they read. A run that reaches the picture as exactly the machine of an
earlier run in the batch takes that run's result, and skips the rest of the frame.
"""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import Bytes, Successors
from paleale.atari.games import ACTION_NAMES, NOOP, Game
from paleale.atari.native.beam import settle
from paleale.atari.native.controllers import READ_FIRE, READ_PADDLE, READ_SWCHA, press, turned_paddle
from paleale.atari.native.frames import begin_step, end_step, refresh, run
from paleale.atari.native.identity import machine_keys, ram_keys
from paleale.atari.native.machine import CONSOLE, LINE_CYCLES, MACHINE_SIZE, STATE_SIZE, STATE_TYPE
from paleale.atari.native.rules import OVER, run_rules
from paleale.atari.native.snapshots import state_bytes
from paleale.errors import UsageError
from paleale.kernels.bits import lowest_bit, shift_down
from paleale.kernels.compiler import Boxed, Record, inline, kernel
from paleale.kernels.memory import zeros
from paleale.kernels.records import copy_bytes

_BATCH = 512
_MOST_ACTIONS = len(ACTION_NAMES)
_MOST_RUNS = _BATCH * _MOST_ACTIONS
_SLICE = 192  # Instructions.
_MEETING_LINE = 12  # Of the window. By then a game is in its picture loop.
_TABLE_BITS = 15
_WORDS = STATE_SIZE // 8
_MIXERS = np.random.default_rng(0).integers(2**63, size=_WORDS, dtype=np.uint64) | np.uint64(1)

# A set of actions is a bit mask over their positions in `actions`. An edge is a parent and an action.
_WORKSPACE = np.dtype(
    [
        ("results", np.uint8, (_MOST_RUNS, STATE_SIZE)),
        ("met_states", np.uint64, (_MOST_RUNS + 1, _WORDS)),
        ("fork_machines", np.uint8, (_MOST_ACTIONS + 1, MACHINE_SIZE)),
        # Runs that wait: their actions, frame, instructions left, pause and reads since meeting.
        ("forks", np.int64, (_MOST_ACTIONS + 1, 5)),
        ("actions", np.int64, _MOST_ACTIONS),
        ("agreeing", np.int64, (_MOST_ACTIONS, 8)),  # By action and inputs read: those alike in them.
        *[(name, np.int64) for name in ("action_count", "frame_skip", "meeting_cycle")],
        *[(name, np.int64) for name in ("result_count", "met_count")],
        # By edge: its result, the inputs that it read after the meeting, and its instructions to spare.
        *[(name, np.int32, _MOST_RUNS) for name in ("result_of", "late_reads", "spare")],
        *[(name, np.int32, _MOST_RUNS + 1) for name in ("met_parent", "met_actions", "met_left")],
        ("met_table", np.int32, 1 << _TABLE_BITS),  # A meeting's number plus one.
        ("row_of_result", np.int32, _MOST_RUNS),
    ],
    align=True,
)


class NativeExpander:
    thread_safe = True

    def __init__(
        self, game: Game, box: Boxed, actions: Sequence[int], frame_skip: int, identity: str
    ) -> None:
        known = all(0 <= action < _MOST_ACTIONS for action in actions)
        if not (known and 0 < len(actions) <= _MOST_ACTIONS and frame_skip >= 1):
            raise UsageError("A search takes 1 to 18 actions from 0 to 17, and a frame skip of 1 or more.")
        self._game, self._box, self._frame_skip = game, box.view(np.uint8).copy(), frame_skip
        self._actions = box[0]["played_as"][list(actions)]
        self._keys = machine_keys if identity == "machine" else ram_keys
        self._per_thread = threading.local()
        self.batch_size = max(1, _BATCH // frame_skip)
        self.start = self._successors(state_bytes(box)[None].copy(), np.zeros((1, 1), np.int32))

    def expand(self, snapshots: Bytes) -> Successors:
        """`snapshots` are from `start` or from earlier calls."""
        if snapshots.shape[1:] != (STATE_SIZE,) or snapshots.dtype != np.uint8 or len(snapshots) > _BATCH:
            raise UsageError(f"Expand at most {_BATCH} of the search's own snapshots at once.")
        if not hasattr(self._per_thread, "boxes"):
            self._per_thread.boxes = self._new_boxes()
        console, work = self._per_thread.boxes
        count = _expand(console, work, np.require(snapshots, requirements=("C", "W")))
        results = np.empty((count, STATE_SIZE), np.uint8)
        rows = np.empty((len(snapshots), len(self._actions)), np.int32)
        _collect(work, results, rows)
        return self._successors(results, rows)

    def ram_keys(self, snapshots: Bytes) -> Bytes:
        return ram_keys(self._game, snapshots)

    def _successors(self, snapshots: Bytes, rows: NDArray[np.int32]) -> Successors:
        over = snapshots.view(STATE_TYPE)["memory"][:, 0, OVER] != 0
        return Successors(snapshots, self._keys(self._game, snapshots), over, rows)

    def _new_boxes(self) -> tuple[Boxed, Boxed]:
        console, box = zeros(1, CONSOLE), zeros(1, _WORKSPACE)
        console.view(np.uint8)[:] = self._box
        work, count = box[0], len(self._actions)
        work["actions"][:count], work["action_count"] = self._actions, count
        work["frame_skip"] = self._frame_skip
        # Paddles are read all through the picture, and later frames would need meetings of their own.
        meets = self._frame_skip == 1 and not self._game.has_paddle
        work["meeting_cycle"] = (self._game.top_line + _MEETING_LINE) * LINE_CYCLES * meets
        pins = console[0]["pins"][self._actions]
        swcha, _, left_fire, right_fire, turn = np.moveaxis(pins[:, None] != pins, -1, 0)
        differing = READ_SWCHA * swcha | READ_FIRE * (left_fire | right_fire) | READ_PADDLE * turn
        alike = differing[:, None] & np.arange(8)[:, None] == 0
        work["agreeing"][:count] = alike @ (1 << np.arange(count))
        return console, box


@kernel
def _expand(box: Boxed, work_box: Boxed, parents: Bytes) -> int:
    c, work = box[0], work_box[0]
    work.result_count = work.met_count = 0
    for place in range(len(work.met_table)):
        work.met_table[place] = 0
    for parent in range(len(parents)):
        copy_bytes(c, parents[parent], STATE_SIZE)
        refresh(c)
        paddle = c.paddle
        begin_step(c)
        pause = work.meeting_cycle if c.cycle < work.meeting_cycle else c.pause_cycle
        copy_bytes(work.fork_machines[0], c, MACHINE_SIZE)
        _note_fork(work.forks[0], (1 << work.action_count) - 1, 1, c.left, pause, 0)
        forks = 1
        while forks:
            forks = _follow(c, work, parent, paddle, forks - 1)
    return work.result_count


@inline
def _note_fork(fork: NDArray[np.int64], group: int, frame: int, left: int, pause: int, reads: int) -> None:
    fork[0], fork[1], fork[2], fork[3], fork[4] = group, frame, left, pause, reads


@inline
def _follow(c: Record, work: Record, parent: int, paddle: int, forks: int) -> int:
    """Run the last waiting fork to its end. Return how many forks wait then."""
    fork = work.forks[forks]
    group, frame, left, c.pause_cycle, late_reads = fork[0], fork[1], fork[2], fork[3], fork[4]
    copy_bytes(c, work.fork_machines[forks], MACHINE_SIZE)
    while True:
        leader = lowest_bit(group)
        press(c, work.actions[leader])
        c.paddle = turned_paddle(c, paddle, work.actions[leader], frame)
        shared = group & (group - 1) != 0
        if shared:
            copy_bytes(work.fork_machines[forks], c, MACHINE_SIZE)
        c.left, c.inputs_read = min(left, _SLICE) if shared else left, 0
        allowed = c.left
        run(c)
        differing = group & ~work.agreeing[leader, c.inputs_read]
        if differing:
            _note_fork(work.forks[forks], differing, frame, left, c.pause_cycle, late_reads)
            forks += 1
            group ^= differing
        left -= allowed - c.left
        late_reads |= c.inputs_read

        if c.mid_frame and left and not c.jammed:
            if c.halted:
                c.pause_cycle, late_reads = c.last_cycle + 1, 0
                group = _meet(c, work, parent, group, left)
                if not group:
                    return forks
            continue
        end_step(c)
        run_rules(c, c.rules[:], c.rule_count)
        if frame == work.frame_skip or c.memory[OVER]:
            _record_results(c, work, parent, group, paddle, frame, late_reads, left)
            return forks
        begin_step(c)
        frame, left = frame + 1, c.left


@inline
def _record_results(
    c: Record, work: Record, parent: int, group: int, paddle: int, frames: int, late_reads: int, spare: int
) -> None:
    press(c, NOOP)
    while group:  # One result for each way that the paddle turned unread.
        action = lowest_bit(group)
        c.paddle = turned_paddle(c, paddle, work.actions[action], frames)
        copy_bytes(work.results[work.result_count], c, STATE_SIZE)
        alike = group & work.agreeing[action, READ_PADDLE]
        group ^= alike
        while alike:
            edge = parent * work.action_count + lowest_bit(alike)
            work.result_of[edge], work.late_reads[edge], work.spare[edge] = (
                work.result_count,
                late_reads,
                spare,
            )
            alike &= alike - 1
        work.result_count += 1


@inline
def _meet(c: Record, work: Record, parent: int, group: int, left: int) -> int:
    """Give results to the actions that an earlier run stands for. Return the others."""
    settle(c)
    press(c, NOOP)
    state = work.met_states[work.met_count]
    copy_bytes(state, c, STATE_SIZE)
    mixed = np.uint64(0)
    for word in range(_WORDS):
        mixed += (state[word] ^ state[word] >> np.uint64(32)) * _MIXERS[word]

    place = shift_down(np.int64(mixed), 64 - _TABLE_BITS)
    while group and work.met_table[place]:
        earlier = work.met_table[place] - 1
        difference = np.uint64(0)
        for word in range(_WORDS):
            difference |= state[word] ^ work.met_states[earlier, word]
        if not difference:
            group = _inherit(work, earlier, parent, group, work.met_left[earlier] - left)
        place = (place + 1) & ((1 << _TABLE_BITS) - 1)
    if group:
        met = work.met_count
        work.met_parent[met], work.met_actions[met], work.met_left[met] = parent, group, left
        work.met_table[place] = work.met_count = met + 1
    return group


@inline
def _inherit(work: Record, earlier: int, parent: int, group: int, instructions_behind: int) -> int:
    # Forks are followed last first, so all of the earlier run's actions have their results by now.
    candidates = work.met_actions[earlier]
    while candidates and group:
        action = lowest_bit(candidates)
        candidates &= candidates - 1
        source = work.met_parent[earlier] * work.action_count + action
        if work.spare[source] > max(instructions_behind, 0):  # Neither runs out of instructions.
            heirs = group & work.agreeing[action, work.late_reads[source]]
            group ^= heirs
            while heirs:
                work.result_of[parent * work.action_count + lowest_bit(heirs)] = work.result_of[source]
                heirs &= heirs - 1
    return group


@kernel
def _collect(work_box: Boxed, results: Bytes, rows: NDArray[np.int32]) -> None:
    """Copy the results out in the order of the first edge to each."""
    work, count = work_box[0], 0
    for result in range(len(results)):
        work.row_of_result[result] = -1
    for edge in range(rows.size):
        result = work.result_of[edge]
        if work.row_of_result[result] < 0:
            work.row_of_result[result] = count
            copy_bytes(results[count], work.results[result], STATE_SIZE)
            count += 1
        rows.flat[edge] = work.row_of_result[result]
