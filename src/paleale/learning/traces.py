"""Weights with replacing traces, where a step costs only the features that turn on or off.

Each feature has a row of weights. Each step decays every trace by r = γλ, replaces the active
features' traces in the chosen columns, and adds (step × δ) × pace × trace to every weight.
Features that last turned on at the same step are a *cohort*: they have been through the same
steps since, so for each of them

    weights now = weights then + pace × (traces then × gain + bonus)
    traces now  = traces then × decay + fresh

with four vectors over the columns that the cohort shares. A step updates those, and a feature is
brought up to date only when it next turns on or off. Features that turned off at the same step
are a cohort too, with no bonus and nothing fresh. The sums of weights, of paces and of pace × trace
over the active features follow from the same changes, and the first of them gives Q.

A feature's *pace* is 1, unless a column counts the steps on which it was active. Then the pace
follows the count as it stood when the feature was last brought up to date.

A feature with traces is *live*, and its weights and traces sit side by side in a small pool. Now
and then a sweep moves old cohorts into the present one, rebuilds the sums, and returns features
whose traces have died to the table of all weights.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.features.active import Ids
from paleale.kernels.bits import natural, prefetch, signed
from paleale.kernels.compiler import Record, inline, subroutine
from paleale.kernels.vectors import (
    Vector,
    at_least_bits,
    filled,
    load,
    load_where,
    select,
    store,
    store_where,
    whole,
    widened,
)

Table = NDArray[np.float32]
Pool = NDArray[np.void]


class Live(NamedTuple):
    table: Table  # The weights of slot s start at s × columns. Those of live features are out of date.
    entry_of: Ids  # By slot: its place in the pool.
    pool: Pool
    slot_of: Ids  # By entry.
    cohort_of: NDArray[np.uint8]  # By entry.
    vacant: Ids  # A stack of the entries that no feature is in.
    work: Ids  # Scratch, as long as the pool, for sorting work of two kinds to its front and its back.


SWEEP_STEPS = 32
_REST_STEPS = 40  # At the paper's rates, every trace of a feature off this long is below 0.01.
_RING = 128  # A cohort is named by its step modulo this, which is more than the oldest's age.
_RESTING = _RING  # Added to the name of a cohort that turned off.
_FREE = 0  # Marks a pool entry that no feature is in, and a feature that has no entry.
_NEGLIGIBLE = 1e-18  # Smaller factors become 0: products of them would be denormal, and slow.
HALF_PACE_STEPS = 300  # A feature that has been active this often learns half as fast as a new one.
_AHEAD = 40  # How many features early to start loading one's memory.


def lanes_for(columns: int) -> int:
    """Vectors come in a few widths, so that games share compiled code."""
    return min(lanes for lanes in (4, 8, 16, 20) if lanes >= columns)


@cache
def entry_type(lanes: int) -> np.dtype[np.void]:
    return np.dtype([("weights", np.float32, lanes), ("traces", np.float32, lanes)])


@cache
def traces_type(lanes: int, counting: bool) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("values", np.float64, lanes),  # Σ weights over the active features.
            ("trace_sums", np.float64, lanes),
            *[(name, np.float32, (_RING, lanes)) for name in ("gain", "bonus", "decay", "fresh")],
            ("rest_gain", np.float32, _RING),
            ("rest_decay", np.float32, _RING),
            ("zero", np.float32, lanes),
            ("rate", np.float64),  # γλ
            ("pace_sum", np.float64),  # At a pace of 1, the number of active features.
            # If the last column counts steps: a row that is 1 there, and one that is 1 elsewhere.
            # Compiled code knows the number of rows, so a learner that does not count pays nothing.
            ("counter", np.float32, (2 * counting, lanes)),
            *[(name, np.int64) for name in ("columns", "step", "entries", "vacancies")],
        ],
        align=True,
    )


@inline
def is_counting(state: Record) -> bool:
    return len(state.counter) > 0


@inline
def _pace(state: Record, entry: Record) -> np.float32:
    if not is_counting(state):
        return np.float32(1)
    return np.float32(HALF_PACE_STEPS) / (
        entry.weights[natural(state.columns - 1)] + np.float32(HALF_PACE_STEPS)
    )


@inline
def _active_now(state: Record, entry: Record, cohort: int) -> tuple[Vector, Vector]:
    then = whole(entry.traces)
    at = (cohort & (_RING - 1)) * len(state.zero)
    added = then * load(state.gain, at, then) + load(state.bonus, at, then)
    if is_counting(state):
        added = added * (
            load(state.counter, 0, then) + load(state.counter, len(state.zero), then) * _pace(state, entry)
        )
    return whole(entry.weights) + added, then * load(state.decay, at, then) + load(state.fresh, at, then)


@inline
def _resting_now(state: Record, entry: Record, cohort: int) -> tuple[Vector, Vector]:
    then, name = whole(entry.traces), cohort & (_RING - 1)
    added = then * (state.rest_gain[name] * _pace(state, entry))
    return whole(entry.weights) + added, then * state.rest_decay[name]


@inline
def _keep(entry: Record, weights: Vector, traces: Vector) -> None:
    store(entry.weights, 0, weights)
    store(entry.traces, 0, traces)


@inline
def _keep_sums(state: Record, values: Vector, trace_sums: Vector, pace_sum: float) -> None:
    store(state.values, 0, values)
    store(state.trace_sums, 0, trace_sums)
    state.pace_sum = pace_sum


@inline
def _prefetch_entry(pool: Pool, entry: int, state: Record) -> None:
    for byte in range(0, 8 * len(state.zero), 64):
        prefetch(pool, entry, byte)


@inline
def _prefetch_row(table: Table, slot: int, state: Record) -> None:
    prefetch(table, slot * state.columns, 0)
    prefetch(table, (slot + 1) * state.columns - 1, 0)


@inline
def _found_cohort(state: Record) -> None:
    name, zero = state.step & (_RING - 1), whole(state.zero)
    at = name * len(state.zero)
    store(state.gain, at, zero)
    store(state.bonus, at, zero)
    store(state.decay, at, filled(zero, 1))
    store(state.fresh, at, zero)
    state.rest_gain[name], state.rest_decay[name] = 0, 1


@inline
def start_episode(state: Record) -> None:
    """With no feature active or live. Nothing is left that depends on earlier episodes."""
    state.step = state.vacancies = 0
    state.entries = 1
    _keep_sums(state, widened(whole(state.zero)), widened(whole(state.zero)), 0.0)
    _found_cohort(state)


@subroutine
def turn_on(state: Record, live: Live, slots: Ids) -> None:
    """Activate features that were off. The pool has room for all of them beyond `entries`."""
    table, entry_of, pool, slot_of, cohort_of, vacant, work = live
    count, columns, cohort = len(slots), state.columns, state.step & (_RING - 1)

    # Whether a feature is live is a coin toss, so sort without branches first: the entries of those
    # that are go to the front, and the slots of the others to the back.
    resting, first_new = 0, count + 1
    for i in range(-2 * _AHEAD, count):
        if i + 2 * _AHEAD < count:
            prefetch(entry_of, slots[natural(i + 2 * _AHEAD)], 0)
        if i >= 0:
            slot = natural(slots[i])
            entry = entry_of[slot]
            work[natural(resting)], work[natural(first_new - 1)] = entry, slot
            resting, first_new = resting + (entry != _FREE), first_new - (entry == _FREE)

    values, trace_sums, pace_sum = whole(state.values), whole(state.trace_sums), state.pace_sum
    for i in range(-_AHEAD, resting):
        if i + _AHEAD < resting:
            _prefetch_entry(pool, work[natural(i + _AHEAD)], state)
        if i >= 0:
            entry = natural(work[i])
            weights, traces = _resting_now(state, pool[entry], cohort_of[entry])
            cohort_of[entry] = cohort
            pace = _pace(state, pool[entry])
            _keep(pool[entry], weights, traces)
            values, trace_sums = values + widened(weights), trace_sums + widened(traces * pace)
            pace_sum += pace

    new, zero = count - resting, whole(state.zero)
    while state.vacancies < new:
        vacant[natural(state.vacancies)], slot_of[natural(state.entries)] = state.entries, _FREE
        state.vacancies += 1
        state.entries += 1
    top = state.vacancies - 1
    for i in range(-_AHEAD, new):
        if i + _AHEAD < new:
            _prefetch_row(table, work[natural(count - i - _AHEAD)], state)
            _prefetch_entry(pool, vacant[natural(top - i - _AHEAD)], state)
        if i >= 0:
            slot, entry = natural(work[natural(count - i)]), natural(vacant[natural(top - i)])
            weights = load_where(table, slot * columns, (1 << columns) - 1, zero)
            entry_of[slot], slot_of[entry], cohort_of[entry] = entry, slot, cohort
            _keep(pool[entry], weights, zero)
            values, pace_sum = values + widened(weights), pace_sum + _pace(state, pool[entry])
    _keep_sums(state, values, trace_sums, pace_sum)
    state.vacancies -= new


@subroutine
def turn_off(state: Record, live: Live, slots: Ids) -> None:
    """Deactivate features that were on."""
    _, entry_of, pool, _, cohort_of, _, _ = live
    count, cohort = len(slots), _RESTING + (state.step & (_RING - 1))
    values, trace_sums, pace_sum = whole(state.values), whole(state.trace_sums), state.pace_sum
    for i in range(-2 * _AHEAD, count):
        if i + 2 * _AHEAD < count:
            prefetch(entry_of, slots[natural(i + 2 * _AHEAD)], 0)
        if 0 <= i + _AHEAD < count:
            _prefetch_entry(pool, entry_of[natural(slots[natural(i + _AHEAD)])], state)
        if i < 0:
            continue

        entry = natural(entry_of[natural(slots[i])])
        weights, traces = _active_now(state, pool[entry], signed(cohort_of[entry]))
        cohort_of[entry], pace = cohort, _pace(state, pool[entry])
        _keep(pool[entry], weights, traces)
        values, trace_sums = values - widened(weights), trace_sums - widened(traces * pace)
        pace_sum -= pace
    _keep_sums(state, values, trace_sums, pace_sum)


@subroutine
def learn_and_mark(state: Record, amount: float, marks: Vector, counts: bool) -> None:
    """Add `amount` × pace × trace to every weight. Then decay the traces, and replace the active
    features' by those `marks` that are not zero."""
    chosen, trace_sums = at_least_bits(marks, _NEGLIGIBLE), whole(state.trace_sums)
    store(state.values, 0, whole(state.values) + trace_sums * amount)
    store(state.trace_sums, 0, select(chosen, widened(marks) * state.pace_sum, trace_sums * state.rate))

    like = whole(state.zero)
    counted = load(state.counter, 0, like) * counts if is_counting(state) else like
    for step in range(state.step & -SWEEP_STEPS, state.step + 1):
        at = (step & (_RING - 1)) * len(state.zero)
        decay, fresh = load(state.decay, at, like), load(state.fresh, at, like)
        store(state.gain, at, load(state.gain, at, like) + decay * amount)
        store(state.bonus, at, load(state.bonus, at, like) + (fresh * amount + counted))
        store(state.decay, at, select(chosen, 0, _from(_NEGLIGIBLE, decay * state.rate)))
        store(state.fresh, at, select(chosen, marks, _from(_NEGLIGIBLE, fresh * state.rate)))
    for at in range(0, _RING, 16):
        rest_decay = load(state.rest_decay, at, 16)
        store(state.rest_gain, at, load(state.rest_gain, at, 16) + rest_decay * amount)
        store(state.rest_decay, at, _from(_NEGLIGIBLE, rest_decay * state.rate))
    state.step += 1
    _found_cohort(state)


@inline
def _from(least: float, traces: Vector) -> Vector:
    """The lanes that are at least `least`, and 0 for the rest."""
    return select(at_least_bits(traces, least), traces, filled(traces, 0))


@subroutine
def sweep(state: Record, live: Live, cutoff: float, final: bool) -> None:
    """Due every SWEEP_STEPS steps. It may drop traces below `cutoff`.

    A `final` one drops all traces and completes the table.
    """
    table, entry_of, pool, slot_of, cohort_of, vacant, work = live
    now, columns, cutoff = state.step & (_RING - 1), state.columns, max(cutoff, _NEGLIGIBLE)

    # Sort without branches first: vacancies, active entries to the front, and long rested to the back.
    vacancies, active, due, last = 0, 0, state.entries, state.entries
    for entry in range(last - 1, 0, -1):
        used, cohort = slot_of[natural(entry)] != _FREE, signed(cohort_of[natural(entry)])
        rested = final | ((now - cohort) & (_RING - 1) >= _REST_STEPS)
        vacant[natural(vacancies)] = work[natural(active)] = work[natural(due - 1)] = entry
        vacancies += not used
        active += used & (cohort < _RESTING)
        due -= used & (cohort >= _RESTING) & rested

    values = trace_sums = widened(whole(state.zero))
    pace_sum = np.float64(0)
    for i in range(active):
        _prefetch_entry(pool, work[natural(min(i + _AHEAD, active - 1))], state)
        entry = natural(work[i])
        weights, traces = _active_now(state, pool[entry], signed(cohort_of[entry]))
        traces = _from(cutoff, traces)
        _keep(pool[entry], weights, traces)
        cohort_of[entry], pace = now, _pace(state, pool[entry])
        values, trace_sums = values + widened(weights), trace_sums + widened(traces * pace)
        pace_sum += pace
        if final:
            store_where(table, slot_of[entry] * columns, (1 << columns) - 1, weights)
            entry_of[natural(slot_of[entry])] = _FREE

    for i in range(due, last):
        coming = natural(work[natural(min(i + _AHEAD, last - 1))])
        _prefetch_entry(pool, coming, state)
        _prefetch_row(table, slot_of[coming], state)
        prefetch(entry_of, slot_of[coming], 0)

        entry = natural(work[natural(i)])
        weights, traces = _resting_now(state, pool[entry], signed(cohort_of[entry]))
        if at_least_bits(traces, cutoff) and not final:
            _keep(pool[entry], weights, _from(cutoff, traces))
            cohort_of[entry] = _RESTING + now
        else:
            slot = natural(slot_of[entry])
            store_where(table, slot * columns, (1 << columns) - 1, weights)
            entry_of[slot] = slot_of[entry] = _FREE
            vacant[natural(vacancies)] = entry
            vacancies += 1
    _keep_sums(state, values, trace_sums, pace_sum)
    state.vacancies = vacancies
