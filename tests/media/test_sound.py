import numpy as np
import pytest

from seamlight.errors import MediaError
from seamlight.media.facts import Part
from seamlight.media.held import release
from seamlight.media.sound import second_of_sound, waveform
from seamlight.media.source import PEAKS_PER_SECOND, SOUND_RATE
from tests import footage


@pytest.fixture(autouse=True)
def _released():
    yield
    release()


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "libopus"), ("a.ts", "mp2")])
@pytest.mark.parametrize("picture_starts", [0, 4])
def test_sound_is_on_the_pictures_clock_from_the_start_and_after_a_seek(tmp_path, name, codec, picture_starts):
    part = Part(footage.write_beep(tmp_path / name, codec, 2.2, picture_starts))
    loud = np.flatnonzero(waveform(part) > 0.15) / PEAKS_PER_SECOND
    assert (loud[0], loud[-1]) == pytest.approx((2.2, 2.7), abs=0.02)
    assert (abs(second_of_sound(part, 2)[:, 0]) > 5000).argmax() / SOUND_RATE == pytest.approx(0.2, abs=0.02)


def test_seconds_join_without_a_click_and_end_in_silence(tmp_path):
    part = Part(footage.write_beep(tmp_path / "a.mkv", "flac", at=0.75))
    samples = np.concatenate([second_of_sound(part, second)[:, 0] for second in range(6)]).astype(int)
    around = samples[SOUND_RATE - 2000 : SOUND_RATE + 2000]
    assert abs(np.diff(around)).max() < 1.1 * around.max() * 2 * np.pi * 440 / SOUND_RATE
    assert not samples[2 * SOUND_RATE :].any()


def test_a_silent_film_says_so(tmp_path):
    with pytest.raises(MediaError, match="there is no sound"):
        waveform(Part(footage.write_video(tmp_path / "a.mp4", footage.numbered(2))))
