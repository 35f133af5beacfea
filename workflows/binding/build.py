"""Turn a workflow and a video into the pipeline's graph."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from c2f.media.video import Video
from c2f.pipeline.clips import Clips
from c2f.pipeline.graph import Graph, Node
from c2f.pipeline.identity.digests import Content, digest
from c2f.stages.contract.objects import Choice, Pick
from c2f.stages.contract.strokes import Correction
from c2f.stages.pick_count import PICK_COUNT
from c2f.workflows.binding.calls import Call
from c2f.workflows.binding.footage import Footage
from c2f.workflows.binding.inputs import inputs_of
from c2f.workflows.binding.limits import WithinLimit
from c2f.workflows.binding.recipe import Recipe, with_calling_code
from c2f.workflows.binding.skipping import clips_to_compute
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
    picks: Sequence[Pick] = (),
    choices: Sequence[Choice] = (),
) -> Graph:
    """Make a node of each stage.

    hasher: hashes the files that a parameter names.
    salts: for each stage that was forced, a random value that gives it new keys.
    """
    video, clips = footage.video, Clips(len(footage.video.frames))
    corrections = [each for each in corrections if each.frame in video.frames]
    picks = tuple(each for each in picks if each.frame in video.frames)
    by_clip: dict[int, list[Correction]] = {}
    for correction in corrections:
        by_clip.setdefault(clips.of(video.frames.index(correction.frame)), []).append(correction)
    only = clips_to_compute(workflow, video.frames, corrections, picks, choices)
    stages = {name: with_weights(stage) for name, stage in workflow.stages.items()}
    hashed = {name: _hashed_params(stage, hasher) for name, stage in stages.items()}
    made: dict[str, Sequence[Pick | Choice]] = {"picks": picks, "choices": tuple(choices)}

    def node(stage: Stage) -> Node:
        inputs, layouts = inputs_of(stage, workflow), stage.product.arrays
        (params, files), borrowed = hashed[stage.name], stage.borrowed(stages)
        for argument, other in borrowed.items():
            theirs, their_files = hashed[other.name]
            params = params | {f"{argument}.{key}": value for key, value in theirs.items()}
            files = files + their_files
        asked_for = {name: entries for name, entries in made.items() if name in stage.arguments}
        constants = asked_for | {argument: other.params for argument, other in borrowed.items()}
        own = by_clip if "corrections" in stage.arguments else {}
        scan = DIRECTIONS[stage.scan]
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
        call = Call(stage, recipe["code"], inputs, footage, files, own, constants)
        return Node(
            name=stage.name,
            compute=WithinLimit(call) if stage.product is PICK_COUNT else call,
            arrays={name: layout.per for name, layout in layouts.items()},
            axes={name: layout.axis_names for name, layout in layouts.items()},
            recipe=recipe,
            inputs=workflow.inputs(stage.name),
            margin=stage.margin,
            scan=scan,
            only=only[stage.name],
            extras=_extras(own, [each for some in asked_for.values() for each in some], clips),
            in_turn=_far_from_a_seek_point(video, clips) if "video" in stage.arguments else (),
        )

    return Graph(map(node, stages.values()), len(video.frames), video.frames.start)


def _extras(
    corrections: Mapping[int, Sequence[Correction]], shared: Sequence[Pick | Choice], clips: Clips
) -> dict[int, str]:
    """A digest of what the user made for each clip: its own corrections, and what all share."""
    common = [digest([each.model_dump() for each in shared])] if shared else []
    return {
        clip: digest([*(each.model_dump() for each in corrections.get(clip, ())), *common])
        for clip in (clips if shared else corrections)
    }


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


def _far_from_a_seek_point(video: Video, clips: Clips) -> frozenset[int]:
    """The clips that a decoder reaches only by going through the whole clip before them."""
    starts = [video.frames[clips.rows(clip).start] for clip in clips]
    return frozenset(
        c for c in range(1, len(clips)) if video.seek_point_before(starts[c]) <= starts[c - 1]
    )
