"""Screens in, feature ids out."""

import numpy as np
from numpy.typing import ArrayLike

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH, Game, find_game
from paleale.errors import UsageError
from paleale.features.active import Ids
from paleale.features.background import game_background
from paleale.features.conjunctions import Conjunctions
from paleale.features.extractor import Changes, Extractor
from paleale.features.hashing import Hashes
from paleale.features.layout import RAM_SIZE, Feature, Layout
from paleale.features.spatial import SpatialFeatures


class Encoder:
    """Turns a game's screens into the ids of their active features.

    `ram` takes the console's 128 bytes wherever the other sets take a screen. A set ignores the
    settings that it has no use for.

    Args:
        features: `basic`, `b-pros`, `b-prost`, `blob-prost`, `bass`, `ram` or `lsh`.
        game: Its name. It fixes the screen's height and the background.
        background: A palette screen whose pixels are left out. By default the tile sets estimate
            it from random play, and `blob-prost` leaves out nothing.
        tile_width: In pixels; by default 10, and 4 for blobs.
        tile_height: In pixels; by default 15, and 7 for blobs.
        reach: How far apart, in x and in y, two pixels of one blob may be.
        colours: How many colours to tell apart: a power of two. By default 128, and 8 for `bass`.
        averaging: Whether the screens are colour-averaged, for the estimate of the background.
    """

    def __init__(
        self,
        features: str,
        game: str,
        *,
        background: ArrayLike | None = None,
        tile_width: int | None = None,
        tile_height: int | None = None,
        reach: int = 6,
        colours: int | None = None,
        averaging: bool = True,
    ) -> None:
        self.game: Game = find_game(game)
        self.layout = layout = Layout.checked(
            features, self.game.height, tile_width, tile_height, reach, colours
        )
        self._shape = (RAM_SIZE,) if layout.kinds.reads_ram else (layout.height, WIDTH)
        if background is None and layout.kinds.needs_background:
            background = game_background(self.game, bool(averaging))
        self.background: Bytes | None = None
        if background is not None and layout.kinds.on_grid:
            self.background = self._checked(background, "background").copy()
        self._extractor = _extractor(layout, self.background)

    @property
    def size(self) -> int:
        """The number of features. A learner's bias is not among them."""
        return self.layout.size

    def reset(self) -> None:
        """Forget the previous screen, as at the start of an episode."""
        self._extractor.reset()

    def encode(self, screen: ArrayLike, previous: ArrayLike | None = None) -> Ids:
        """The distinct ids that are active on a palette screen, in no particular order.

        Pairs in time are with the screen encoded last, or with `previous` if it is given, as
        a planner needs when it jumps between branches.
        """
        screen = self._checked(screen, "screen")
        if previous is not None:
            self._extractor.advance(self._checked(previous, "previous screen"), True)
        self._extractor.advance(screen, True)
        return self._extractor.active()

    def changes(self, screen: ArrayLike, remember: bool = True) -> Changes:
        """Like `encode`, but only the ids that turned on or off, which are far fewer.

        Unless `remember`, the screen does not become the previous one for pairs in time.
        """
        self._extractor.advance(self._checked(screen, "screen"), remember)
        return self._extractor.changes()

    def active(self) -> Ids:
        """All ids of the screen that `encode` or `changes` took last."""
        return self._extractor.active()

    def describe(self, feature: int) -> Feature:
        """What an id means: its kind, and its colours, tile, offset or parts."""
        return self.layout.describe(feature)

    def _checked(self, screen: ArrayLike, role: str) -> Bytes:
        pixels = np.asarray(screen)
        if pixels.shape != self._shape or pixels.dtype != np.uint8:
            looks_rgb = pixels.ndim == 3 and bool({pixels.shape[0], pixels.shape[2]} & {3, 4})
            found = "an RGB image" if looks_rgb else f"an array of {pixels.dtype}"
            found += f" with shape {pixels.shape}"
            if self.layout.kinds.reads_ram:
                raise UsageError(
                    f"The ram features need the console's RAM, not {found}: uint8 with shape "
                    f"{self._shape}, as from ale-py's getRAM() or obs_type='ram'."
                )
            raise UsageError(
                f"The {role} is {found}. {self.game.name} needs palette indices: uint8 with shape "
                f"{self._shape}, as from ale-py's getScreen() or obs_type='palette'."
            )
        return pixels if pixels.flags.carray else pixels.copy()


def _extractor(layout: Layout, background: Bytes | None) -> Extractor:
    if layout.kinds.reads_ram:
        return Conjunctions.of_ram(layout.primitives)
    if not layout.kinds.on_grid:
        return Hashes(layout)
    spatial = SpatialFeatures(layout, background)
    return Conjunctions.of_features(layout.primitives, spatial) if layout.kinds.all_pairs else spatial
