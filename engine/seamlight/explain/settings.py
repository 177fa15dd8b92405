"""The choices behind a wavelet map. Kept apart from the maths so that the window can offer them without loading it."""

from dataclasses import dataclass

BANDS = ("horizontal", "vertical", "diagonal", "combined")
TEXTURE = "fine texture"  # always of the finest Haar detail
MAPS = (TEXTURE, *BANDS)
AVERAGED_FRAMES = 12
WAVELETS = ("haar", "db2", "sym4", "bior2.2")


@dataclass(frozen=True)
class WaveletSettings:
    wavelet: str = "haar"
    level: int = 1
    gain: float = 1.0
    band: str = "combined"  # one of `MAPS`
