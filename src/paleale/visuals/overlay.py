"""A film's picture with, beside the game, what the agent sees and what it makes of it.

It is drawn in palette bytes, as a GIF needs. Games use the even bytes, and the overlay the odd ones.
"""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paleale.atari.games import ACTION_NAMES, WIDTH, Game
from paleale.atari.palette import Bytes, grey_table, rgb_table
from paleale.experiments.moments import Moment, Primitive, strongest_rows
from paleale.learning.agent import Agent
from paleale.visuals.labels import centre, feature_label, typical_bytes

_ACROSS, _DOWN = 3, 2  # A film's pixels to each of the game's.
_PANE, _PANEL, _MARGIN, _LINE = WIDTH * _ACROSS, 272, 10, 15
_MARK = 6  # Half the side of a primitive's square.
_GREYS = np.array([0, *range(3, 33, 2)], np.uint8)  # From black to white. Byte 1 is a GIF's transparency.
_INKS = (255, 214, 10), (0, 220, 255), (255, 90, 200), (130, 255, 90), (255, 130, 40)
_FIRST_INK = 33
_WHITE, _GREY = int(_GREYS[-1]), int(_GREYS[7])


class Overlay:
    def __init__(self, agent: Agent, game: Game) -> None:
        self._agent, self._layout = agent, agent.layout
        self.palette = rgb_table(game.television).copy()
        self.palette[_GREYS] = np.linspace(0, 255, len(_GREYS))[:, None]
        self.palette[_FIRST_INK::2][: len(_INKS)] = _INKS
        self._dimmed = _GREYS[1 + grey_table(game.television) // 48]
        self._bytes = typical_bytes(agent.layout, game.television).tolist()
        self._height = game.height * _DOWN

    def draw(self, moment: Moment) -> Bytes:
        screen = moment.screen & 0xFE
        panes = np.hstack([screen, self._dimmed[screen]]).repeat(_DOWN, axis=0).repeat(_ACROSS, axis=1)
        picture = Image.fromarray(np.pad(panes, ((0, 0), (0, _PANEL))))
        pen = ImageDraw.Draw(picture)
        self._draw_primitives(pen, moment)
        self._draw_reasons(picture, pen, moment, self._draw_values(picture, pen, moment))
        picture.paste(Image.fromarray(panes[:, :_PANE]))  # Marks at the edge reach into the game.
        return np.asarray(picture)

    def _point(self, primitive: Primitive) -> tuple[int, int]:
        x, y = centre(primitive, self._layout)
        return _PANE + int(x * _ACROSS), int(y * _DOWN)

    def _draw_primitives(self, pen: ImageDraw.ImageDraw, moment: Moment) -> None:
        """A square for each tile, with a stripe for each of its colours."""
        colours = defaultdict(list)
        for primitive in sorted(moment.primitives):
            colours[self._point(primitive)].append(self._bytes[primitive.colour])
        for (x, y), stripes in colours.items():
            for number, byte in enumerate(stripes):
                left = x - _MARK + 2 * _MARK * number // len(stripes)
                pen.rectangle((left, y - _MARK, x + _MARK, y + _MARK), byte)
            pen.rectangle((x - _MARK, y - _MARK, x + _MARK, y + _MARK), outline=int(_GREYS[10]))

    def _draw_values(self, picture: Image.Image, pen: ImageDraw.ImageDraw, moment: Moment) -> int:
        """Bars from the worst action's value to the best's. Return where the panel is still empty."""
        left, top, values = 2 * _PANE + _MARGIN, _MARGIN + _LINE + 4, moment.values
        _write(picture, left, 6, f"Score {moment.score:,}")
        for choice, (action, value) in enumerate(zip(self._agent.actions, values, strict=True)):
            length = 92 * (value - values.min()) / (np.ptp(values) or 1)
            _write(picture, left, top, ACTION_NAMES[action])
            _write(picture, left + 112, top, f"{value:.3f}")
            ink = _WHITE if choice == moment.choice else _GREY
            pen.rectangle((left + 160, top + 4, left + 161 + length, top + 12), ink)
            top += _LINE
        return top + 6

    def _draw_reasons(self, picture: Image.Image, pen: ImageDraw.ImageDraw, moment: Moment, top: int) -> None:
        """What a feature adds to all actions alike decides nothing, so rank by what it adds beyond that."""
        (ids, weights, _), layout, left = moment.terms, self._layout, 2 * _PANE + _MARGIN
        favour = weights[:, moment.choice] - weights.mean(axis=1)
        if layout.size > layout.primitives:
            favour[(ids < layout.primitives) | np.isin(ids, layout.self_pairs)] = 0
        _write(picture, left, top, f"Most in favour of {ACTION_NAMES[self._agent.actions[moment.choice]]}")
        for rank, row in enumerate(strongest_rows(favour, weights, len(_INKS))):
            feature, ink, line = (
                layout.describe(ids[row]),
                _FIRST_INK + 2 * rank,
                top + (rank + 1) * _LINE + 3,
            )
            pen.line((left, line + 8, left + 14, line + 8), ink, 3)
            for place, colour in enumerate(feature.colours):
                swatch = left + 20 + 12 * place, line + 3, left + 30 + 12 * place, line + 13
                pen.rectangle(swatch, self._bytes[colour], _GREY)
            _write(picture, left + 24 + 12 * len(feature.colours), line, feature_label(feature))
            _write(picture, left + 206, line, f"{favour[row]:+.2g}")
            points = [self._point(place) for place in moment.locate(feature)]
            if points:
                pen.line(points, ink, 2)
            for end, (x, y) in enumerate(points):
                box = x - _MARK - 3, y - _MARK - 3, x + _MARK + 3, y + _MARK + 3
                shape = pen.ellipse if feature.kind == "time" and end == 0 else pen.rectangle
                shape(box, outline=ink, width=2)


def _write(picture: Image.Image, left: int, top: int, text: str) -> None:
    picture.paste(_lettering(text), (left, top))


@lru_cache(4096)
def _lettering(text: str) -> Image.Image:
    font = _font()
    grey = Image.new("L", (int(font.getlength(text)) + 1, _LINE))
    ImageDraw.Draw(grey).text((0, 0), text, 255, font)
    return Image.fromarray(_GREYS[np.asarray(grey) // 16])


@lru_cache(1)
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(12)
