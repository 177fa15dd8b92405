"""Finding changes of shot from tiny copies of the frames."""

from collections import deque
from statistics import median

import numpy as np

from seamlight.core.arrays import Picture
from seamlight.faces.records import Cut

# Mean absolute change in grey levels.
_LEAST_CHANGE = 9
_CERTAIN_CHANGE = 50
_TIMES_THE_USUAL = 3.5
_REPEAT, _MOST_REPEATS = 0.3, 5


class CutFinder:
    """A cut is a change far above what the shot's own motion has been causing."""

    def __init__(self, legacy: bool = False) -> None:
        """Under `legacy`, as under the first edition of the rules, a repeated frame counts as a lull in the motion."""
        self._most_repeats, self._repeats = 0 if legacy else _MOST_REPEATS, 0
        self._previous: tuple[int, Picture] | None = None
        self._recent: deque[float] = deque(maxlen=5)

    def see(self, index: int, glimpse: Picture) -> Cut | None:
        previous, self._previous = self._previous, (index, glimpse.astype(np.int16))
        if previous is None:
            return None
        difference = glimpse - previous[1]
        # Taking out the overall shift keeps a flash or a flicker from counting.
        change = float(np.abs(difference - difference.mean()).mean())
        # Slow footage is often padded out with repeats. Beside those, every new frame would look like a cut.
        self._repeats = self._repeats + 1 if change < _REPEAT else 0
        if 0 < self._repeats <= self._most_repeats:
            return None
        usual = median(self._recent) if self._recent else _LEAST_CHANGE
        self._recent.append(change)
        is_cut = change > max(_LEAST_CHANGE, min(_CERTAIN_CHANGE, _TIMES_THE_USUAL * usual))
        return Cut(previous[0], index) if is_cut else None
