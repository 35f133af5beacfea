"""`--sound-track` reaches the library in both verbs."""

import av
import pytest
from footage import moving_disc
from oracle import encode, needs_ffmpeg

TONES = "-f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1 -map 0 -map 1 -map 2"
LANGUAGES = "-metadata:s:a:0 language=eng -metadata:s:a:1 language=fin"


@needs_ffmpeg
@pytest.mark.parametrize("verb", ["export", "compose"])
def test_only_the_chosen_track_is_kept(cli, tmp_path, verb):
    encode(tmp_path / "two.mp4", moving_disc(3)[0], f"{TONES} {LANGUAGES} -pix_fmt yuv420p")
    assert "sound" in cli(verb, "--video two.mp4 --to frames --sound-track 2", status=2).err
    cli(verb, "--video two.mp4 --to a.mov --sound-track 2")
    with av.open("a.mov") as written:
        assert [track.language for track in written.streams.audio] == ["fin"]
