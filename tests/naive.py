"""Slow, plain twins of the kernels. They share no code with the package."""

from itertools import combinations, product

import numpy as np
from ale_py import Action


def colour_of(byte, colours):
    if colours <= 8:
        return (byte % 16) * colours // 16
    return byte * colours // 256


def coloured_pixels(screen, background, colours):
    """{(x, y): colour} of the pixels that differ from the background."""
    return {
        (x, y): colour_of(byte, colours)
        for y, row in enumerate(screen.tolist())
        for x, byte in enumerate(row)
        if background is None or byte != background[y, x]
    }


def tile_primitives(screen, background, tile, colours=128):
    pixels = coloured_pixels(screen, background, colours)
    return {(colour, x // tile[0], y // tile[1]) for (x, y), colour in pixels.items()}


def blob_primitives(screen, background, tile, colours=128, reach=6):
    """Flood fill from pixel to pixel."""
    unvisited = np.full(screen.shape, -1)
    for (x, y), colour in coloured_pixels(screen, background, colours).items():
        unvisited[y, x] = colour
    primitives = set()
    for seed in product(*map(range, screen.shape)):
        colour = int(unvisited[seed])
        if colour < 0:
            continue
        unvisited[seed] = -1
        blob = [seed]
        for y, x in blob:
            top, left = max(0, y - reach), max(0, x - reach)
            near = unvisited[top : y + reach + 1, left : x + reach + 1]
            rows, columns = np.nonzero(near == colour)
            near[rows, columns] = -1
            blob += zip((rows + top).tolist(), (columns + left).tolist(), strict=True)
        ys, xs = zip(*blob, strict=True)
        centre = (min(xs) + max(xs)) // 2, (min(ys) + max(ys)) // 2
        primitives.add((colour, centre[0] // tile[0], centre[1] // tile[1]))
    return primitives


def features(name, primitives, earlier):
    """A set of (kind, colours, tile, offset), as `Encoder.describe` gives them."""
    found = {("blob" if name == "blob-prost" else "tile", (k,), (x, y), None) for k, x, y in primitives}
    if name != "basic":
        for (k1, x1, y1), (k2, x2, y2) in product(primitives, primitives):
            if (k1, y1, x1) <= (k2, y2, x2):
                found.add(("space", (k1, k2), None, (x2 - x1, y2 - y1)))
    if name in ("b-prost", "blob-prost"):
        for (k1, x1, y1), (k2, x2, y2) in product(earlier, primitives):
            found.add(("time", (k1, k2), None, (x2 - x1, y2 - y1)))
    return found


def with_all_pairs(bits):
    """A set of features, and the AND of every two of them."""
    return bits | {frozenset(pair) for pair in combinations(bits, 2)}


def ram_bits(ram):
    return {(0x80 + at, bit) for at, byte in enumerate(ram.tolist()) for bit in range(8) if byte >> bit & 1}


def hashes(screen, places, terms, colours):
    """(vector, bucket) for each random vector, from the screen as one bit per colour and pixel."""
    bits = np.concatenate([colour_of(screen.astype(int), colours).ravel() == k for k in range(colours)])
    return {(vector, int(terms[vector] @ bits[ones]) % 50) for vector, ones in enumerate(places)}


class DenseSarsa:
    """The paper's equations on whole vectors, in float64. Feature 0 is the bias."""

    def __init__(self, size, actions, alpha, gamma, lambda_, cutoff=0.0):
        self.weights = np.zeros((size + 1, actions))
        self.traces = np.zeros_like(self.weights)
        self.alpha, self.gamma, self.lambda_, self.cutoff = alpha, gamma, lambda_, cutoff
        self.scale, self.most_active = 0, 0

    def vector(self, active):
        phi = np.zeros(len(self.weights))
        phi[[0, *(feature + 1 for feature in active)]] = 1
        self.most_active = max(self.most_active, phi.sum())
        return phi

    def values(self, active):
        return self.vector(active) @ self.weights

    def update(self, active, action, reward, next_active, next_action):
        """`next_active` is None at the end of an episode."""
        self.scale = self.scale or abs(reward)
        delta = (reward / self.scale if reward else 0) - self.values(active)[action]
        if next_active is not None:
            delta += self.gamma * self.values(next_active)[next_action]
        self.traces *= self.gamma * self.lambda_
        self.traces[self.traces < self.cutoff] = 0
        self.traces[self.vector(active) == 1, action] = 1
        self.weights += self.alpha / self.most_active * delta * self.traces
        if next_active is None:
            self.traces[:] = 0


def controls_of(action):
    """What ale-py's name for an action says about the joystick."""
    name = Action(action).name
    way = ("RIGHT" in name) - ("LEFT" in name), ("DOWN" in name) - ("UP" in name)
    return {"all": 4, ("way", way): 1, ("x", way[0]): 1, ("y", way[1]): 1, ("fire", "FIRE" in name): 1}


class DenseTunedSarsa:
    """Sarsa with any of the tuned agent's rules, on whole vectors in float64. Feature 0 is the bias."""

    def __init__(self, size, actions, rules):
        self.rules, self.size, self.scale, self.most_active = rules, size + 1, 0, 0
        self.parts = [controls_of(action) if rules.shared_weights else {action: 1} for action in actions]
        self.weights = {part: np.zeros(self.size) for parts in self.parts for part in parts}
        self.counts, self.states, self.usual = np.zeros(self.size), 0, 0

    def by_action(self):
        return np.transpose([sum(self.weights[part] for part in parts) for parts in self.parts])

    def learn(self, episode, again=False):
        """From a list of (active features, action, reward). Returns each state's values on arrival."""
        rules, seen = self.rules, []
        traces = {part: np.zeros(self.size) for part in self.weights}
        known_counts, phi, action, reward = self.counts.copy(), np.zeros(self.size, bool), 0, 0
        for step, (active, next_action, next_reward) in enumerate([*episode, (None, 0, 0)]):
            next_phi = np.zeros_like(phi)
            if active is not None:
                next_phi[[0, *(feature + 1 for feature in active)]] = True
            # A count is read when its feature turns on or off, and every 32 steps.
            due = (step % 32 == 0) | ((phi != next_phi) & (active is not None))
            known_counts[due] = self.counts[due]
            pace = 1 / (1 + known_counts / 300) if rules.feature_steps else np.ones(self.size)
            self.most_active = max(self.most_active, next_phi.sum())

            self.scale = self.scale or abs(reward)
            delta = np.sign(reward) if rules.clip_rewards or not reward else reward / self.scale
            weights = self.by_action()
            seen.append(next_phi @ weights)
            delta += rules.gamma * seen[-1][next_action] - phi @ weights[:, action]
            if active is not None:
                self.states += 1
                self.usual += (pace @ next_phi - self.usual) / min(self.states, 1000)
                delta += rules.curiosity * min(3, pace @ next_phi / self.usual - 1)
            for part, trace in traces.items():
                divisor = 1 if rules.feature_steps else self.most_active
                self.weights[part] += rules.alpha / divisor * delta * pace * trace
                trace *= rules.gamma * rules.lambda_
            parts = self.parts[next_action]
            for part, share in parts.items() if active is not None else ():
                divisor = pace @ next_phi if rules.feature_steps else 1
                traces[part][next_phi] = share / sum(parts.values()) / divisor
            self.counts += next_phi & (not again)
            phi, action, reward = next_phi, next_action, next_reward
        return seen[:-1]


def blend(first, second, palette):
    """The palette byte for two bytes, by the three steps of ale-py's colour averaging."""
    mixed = []
    for a, b in zip(palette[first // 2], palette[second // 2], strict=True):
        low, high = sorted((a, b))
        mixed.append((low + 77 * (high - low) // 100) // 4 * 4)
    distances = [sum(abs(m - c) for m, c in zip(mixed, colour, strict=True)) for colour in palette]
    return 2 * distances.index(min(distances))
