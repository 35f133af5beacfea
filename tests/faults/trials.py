"""Run the stand-in workflow, and compare what it leaves with an undisturbed run."""

import time
from pathlib import Path

from footage import snapshot

import c2f

WORKFLOW = Path(__file__).parents[1] / "standins" / "standins.toml"
"""In a folder of its own, because c2f reloads the modules that lie beside a workflow file."""
PATIENCE = 120


def run(video, out, **options):
    return c2f.run(video, WORKFLOW, out=out, until="masks", **options)


def arguments(video, out):
    """The same run's command line."""
    paths = ["--video", video, "--out", out, "--workflow", WORKFLOW]
    return ["graph", "run", "--until", "masks", *paths]


def outputs(result):
    """The bytes of the masks, the preview, the confidences and every chunk of the run."""
    files = {f"masks/{name}": data for name, data in snapshot(result.folder / "masks").items()}
    files |= {n: (result.folder / n).read_bytes() for n in ("preview.mp4", "confidence.csv")}
    for stage in result.record.stages:
        own = snapshot(result.entry(stage).path)
        files |= {f"{stage}/{n}": data for n, data in own.items() if not n.endswith(".partial")}
    return files


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value
