"""The Blob primitives: which tiles hold the centre of a blob of a colour.

Pixels of one colour belong to one blob if they are at most `reach` apart in both x and y. Spread
each pixel right and down into a square of side `reach`, and that is the same as their squares
touching. Spreading also smooths shapes, so most rows repeat the row above and cost nothing. The
other rows are cut into runs, which are joined to the runs above them in a union-find forest.
"""

import numpy as np

from paleale.atari.games import WIDTH
from paleale.features.layout import MAX_HEIGHT, MAX_REACH
from paleale.features.planes import MARGIN, ROW_WORDS
from paleale.features.tiles import Words, mark_tile
from paleale.kernels.bits import lowest_bit, natural, next_bit, shift_up
from paleale.kernels.compiler import Record, inline, subroutine
from paleale.kernels.vectors import any_set, filled, lane, load

_MAX_RUNS = WIDTH // 2
_BEYOND = 2 * WIDTH  # An edge to the right of every run.

BLOBS = np.dtype(
    [
        ("reach", np.int64),
        # For this row and the one above: where runs start and end, in turn, and each run's label.
        ("edges", np.int32, (2, 2 * _MAX_RUNS + 2)),
        ("labels", np.int32, (2, 2 * _MAX_RUNS + 2)),
        # By label. A box is of the spread pixels, and ends before `right` and `bottom`.
        *[
            (name, np.int32, (MAX_HEIGHT + MAX_REACH) * _MAX_RUNS)
            for name in ("parent", "left", "right", "top", "bottom")
        ],
    ],
    align=True,
)


@subroutine
def find_blobs(planes: Record, colour: int, blobs: Record, grid: Record, positions: Words) -> None:
    """Set the bit of every tile that holds the centre of a blob of `colour`."""
    plane, rows, reach = planes.bits[colour], planes.rows[colour], blobs.reach
    window_above = filled(load(plane, 0, ROW_WORDS), 0)
    spread_above = 0, 0, 0
    labels = edges_above = side = 0
    y = next_bit(rows, 0, planes.height)
    while y < planes.height or edges_above:
        window = load(plane, (MARGIN + y) * ROW_WORDS, ROW_WORDS)
        for back in range(1, reach):
            window = window | load(plane, (MARGIN + y - back) * ROW_WORDS, ROW_WORDS)
        if any_set(window ^ window_above):
            window_above = window
            spread = _spread_right(lane(window, 0), lane(window, 1), lane(window, 2), reach)
            if (spread[0] ^ spread_above[0]) | (spread[1] ^ spread_above[1]) | (spread[2] ^ spread_above[2]):
                spread_above = spread
                side ^= 1
                edges = _list_edges(spread, blobs.edges[side])
                labels = _join_rows(blobs, side, edges, edges_above, y, labels)
                edges_above = edges
        y = y + 1 if edges_above else next_bit(rows, y + 1, planes.height)

    # A child's label is above its parent's, so one pass downwards gathers whole boxes at the roots.
    for label in range(labels - 1, -1, -1):
        parent = natural(blobs.parent[natural(label)])
        left, right, bottom = blobs.left[label], blobs.right[label], blobs.bottom[label]
        if parent == label:
            mark_tile(
                grid,
                positions,
                (left + right - reach) >> 1,
                (blobs.top[label] + bottom - reach) >> 1,
            )
        else:
            blobs.left[parent] = min(blobs.left[parent], left)
            blobs.right[parent] = max(blobs.right[parent], right)
            blobs.bottom[parent] = max(blobs.bottom[parent], bottom)


@inline
def _spread_right(left: int, middle: int, right: int, reach: int) -> tuple[int, int, int]:
    width = 1
    while width < reach:
        step = min(width, reach - width)
        right |= shift_up(right, middle, step)
        middle |= shift_up(middle, left, step)
        left |= shift_up(left, 0, step)
        width += step
    return left, middle, right


@inline
def _list_edges(row: tuple[int, int, int], edges: Words) -> int:
    found = before = 0
    for word in range(3):
        changes = row[word] ^ shift_up(row[word], before, 1)
        before = row[word]
        while changes:
            edges[natural(found)] = 64 * word + lowest_bit(changes)
            found += 1
            changes &= changes - 1
    edges[natural(found)] = edges[natural(found + 1)] = _BEYOND
    return found


@inline
def _join_rows(blobs: Record, side: int, count: int, count_above: int, y: int, labels: int) -> int:
    """Label the runs of row `y` from the runs that they touch above. Return the labels in use."""
    edges, edges_above = blobs.edges[side], blobs.edges[side ^ 1]
    run_labels, labels_above = blobs.labels[side], blobs.labels[side ^ 1]
    for run in range(0, count_above, 2):
        blobs.bottom[natural(labels_above[natural(run)])] = y
    if count_above == 0:
        edges_above[0] = edges_above[1] = _BEYOND

    first_above = 0
    for run in range(0, count, 2):
        start, end = edges[natural(run)], edges[natural(run + 1)]
        while edges_above[natural(first_above + 1)] < start:
            first_above += 2
        if edges_above[natural(first_above)] > end:
            label = natural(labels)
            labels += 1
            blobs.parent[label], blobs.top[label] = label, y
            blobs.left[label], blobs.right[label] = start, end
        else:
            label = natural(labels_above[natural(first_above)])
            while edges_above[natural(first_above + 2)] <= end:
                first_above += 2
                label = _unite(blobs.parent, label, labels_above[natural(first_above)])
            blobs.left[label] = min(blobs.left[label], start)
            blobs.right[label] = max(blobs.right[label], end)
        run_labels[natural(run)] = label
    return labels


@inline
def _unite(parent: Words, first: int, second: int) -> int:
    """Join two trees under the older root, which has the higher top, and return it."""
    first, second = _root(parent, first), _root(parent, second)
    parent[natural(max(first, second))] = min(first, second)
    return natural(min(first, second))


@inline
def _root(parent: Words, label: int) -> int:
    while parent[natural(label)] != label:
        parent[natural(label)] = parent[natural(parent[natural(label)])]
        label = parent[natural(label)]
    return label
