"""Turn a workflow and a video into the pipeline's graph."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from c2f.media.video import Video
from c2f.pipeline.clips import Clips
from c2f.pipeline.graph import Graph, Node
from c2f.pipeline.identity.digests import Content, digest
from c2f.stages.contract.strokes import Correction
from c2f.workflows.binding.calls import Call
from c2f.workflows.binding.footage import Footage
from c2f.workflows.binding.inputs import inputs_of
from c2f.workflows.binding.recipe import Recipe, with_calling_code
from c2f.workflows.errors import WorkflowError
from c2f.workflows.loading.weights import with_weights
from c2f.workflows.stage import Stage
from c2f.workflows.workflow import Workflow

DIRECTIONS: dict[str | None, Literal[-1, 0, 1]] = {"backward": -1, None: 0, "forward": 1}

type Hasher = Callable[[tuple[Path, ...]], Content]


def build_graph(
    workflow: Workflow,
    footage: Footage,
    corrections: Sequence[Correction],
    hasher: Hasher,
    salts: Mapping[str, str],
) -> Graph:
    """Make a node of each stage.

    hasher: hashes the files that a parameter names.
    salts: for each stage that was forced, a random value that gives it new keys.
    """
    video, clips = footage.video, Clips(len(footage.video.frames))
    by_clip: dict[int, list[Correction]] = {}
    for correction in corrections:
        if correction.frame in video.frames:
            clip = clips.of(video.frames.index(correction.frame))
            by_clip.setdefault(clip, []).append(correction)

    def node(stage: Stage) -> Node:
        inputs, layouts = inputs_of(stage, workflow), stage.product.arrays
        params, files = _hashed_params(stage, hasher)
        own = by_clip if "corrections" in stage.arguments else {}
        scan = DIRECTIONS[stage.scan]
        spreads_corrections = scan and "corrections" in stage.arguments
        recipe = Recipe(
            code=with_calling_code(stage.code),
            function=stage.wiring.function,
            product=stage.product.name,
            reach=(stage.margin, scan),
            inputs={argument: str(source) for argument, source in inputs.items()},
            params=params,
            forced=salts.get(stage.name),
            video=[footage.digest, video.rate],
        )
        return Node(
            name=stage.name,
            compute=Call(stage, recipe["code"], inputs, footage, files, own),
            arrays={name: layout.per for name, layout in layouts.items()},
            axes={name: layout.axis_names for name, layout in layouts.items()},
            recipe=recipe,
            inputs=workflow.inputs(stage.name),
            margin=stage.margin,
            scan=scan,
            only=_reached(by_clip, video.frames, scan) if spreads_corrections else None,
            extras={clip: digest([each.model_dump() for each in own[clip]]) for clip in own},
            in_turn=_far_from_a_seek_point(video, clips) if "video" in stage.arguments else (),
        )

    nodes = map(node, map(with_weights, workflow.stages.values()))
    return Graph(nodes, len(video.frames), video.frames.start)


def _hashed_params(stage: Stage, hasher: Hasher) -> tuple[dict[str, Any], list[Content]]:
    """The parameters with a digest in place of each path, and the files that those paths name."""
    contents = []

    def hashed(path: Path) -> str:
        if not path.exists():
            raise WorkflowError(
                f"A parameter of {stage.name} names {path}, which is not there. Correct it."
            )
        found = sorted(path.glob("**/[!.]*", recurse_symlinks=True)) if path.is_dir() else [path]
        contents.append(content := hasher(tuple(file for file in found if file.is_file())))
        return digest([[f.relative_to(path).as_posix() for f in content.files], content.digest])

    return stage.fingerprint(hashed), contents


def _reached(by_clip: dict[int, list[Correction]], frames: range, direction: int) -> set[int]:
    """The clips from each correction to the end of its shot that lies in `direction`."""
    clips: set[int] = set()
    for corrections in by_clip.values():
        for each in corrections:
            last = frames[-1] if each.last is None else min(each.last, frames[-1])
            start, end = (each.frame, last) if direction > 0 else (each.first, each.frame)
            rows = range(max(start - frames[0], 0), end - frames[0] + 1)
            clips.update(Clips(len(frames)).covering(rows))
    return clips


def _far_from_a_seek_point(video: Video, clips: Clips) -> frozenset[int]:
    """The clips that a decoder reaches only by going through the whole clip before them."""
    starts = [video.frames[clips.rows(clip).start] for clip in clips]
    return frozenset(
        c for c in range(1, len(clips)) if video.seek_point_before(starts[c]) <= starts[c - 1]
    )
