"""A workflow that wires an array of the wrong size into one of c2f's stages gets one line."""

from pathlib import Path

import pytest

STAGES = """
def half(frames): return frames[:, ::2, ::2, 0]
def full(frames): return frames[..., 0]
"""


@pytest.fixture
def run(cli, finished):
    def with_graph(graph, status):
        Path("sizes.py").write_text(STAGES, encoding="utf-8")
        Path("wired.toml").write_text(f"[graph]\n{graph}", encoding="utf-8")
        return cli("graph run --video disc.mp4 --json --workflow wired.toml", status=status)

    return with_graph


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        (
            'grabcut.inputs.prior = "motion"',
            "motion.data has half the working size, but the input prior of grabcut needs all",
        ),
        ('trimap.inputs.probability = "paused_after"', "paused_after.data has half the working"),
        ('masks.inputs.grabcut = "motion"', "Set graph.masks.inputs.grabcut to another stage"),
        (
            'mine.function = "sizes:half"\ngrabcut.inputs.prior = "mine"',
            "mine.data has the shape (32, 48), but the input prior of grabcut needs (64, 96)",
        ),
        (
            'motion.function = "sizes:full"',
            "motion.data has the shape (64, 96), but the input motion of regions needs (32, 48)",
        ),
        ('grabcut.inputs.prior = "frames"', "frames.data has the shape (64, 96, 3)"),
    ],
)
def test_the_wrong_size_is_refused(run, graph, said):
    [line] = run(graph, status=2).err.splitlines()
    assert said in line


def test_any_array_of_the_right_size_is_taken(run):
    graph = 'mine.function = "sizes:full"\ngrabcut.inputs.prior = "mine"'
    computed = "mine", "grabcut", "found", "objects", "masks", "labels"
    assert run(graph, status=0).computed == dict.fromkeys(computed, 2)
