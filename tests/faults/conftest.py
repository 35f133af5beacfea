import pytest
from footage import write_video
from standins import FRAMES
from trials import outputs, run


@pytest.fixture(scope="package")
def long_video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("faults") / "long.mp4", FRAMES)


@pytest.fixture(scope="package")
def undisturbed(long_video):
    return outputs(run(long_video, long_video.with_suffix(".c2f"), workers=1))
