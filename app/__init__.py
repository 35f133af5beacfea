"""Cut the moving subject out of a video.

The names below load on first use, so that `c2f --help` waits for no library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from c2f.corrections.editing import correct as correct
    from c2f.corrections.editing import list_corrections as list_corrections
    from c2f.corrections.editing import undo as undo
    from c2f.errors import BAD_INPUT as BAD_INPUT
    from c2f.inspection.examining import inspect as inspect
    from c2f.inspection.pictures import picture as picture
    from c2f.render.compose import compose as compose
    from c2f.render.compose import composite_frame as composite_frame
    from c2f.render.export import cutout_frame as cutout_frame
    from c2f.render.export import export as export
    from c2f.render.settings import Composite as Composite
    from c2f.render.settings import Cutout as Cutout
    from c2f.render.settings import Edge as Edge
    from c2f.render.settings import Layer as Layer
    from c2f.results.pruning import list_cache as list_cache
    from c2f.results.pruning import prune_cache as prune_cache
    from c2f.results.result import Result as Result
    from c2f.runs.job import Job as Job
    from c2f.runs.last import load as load
    from c2f.runs.runner import Runner as Runner
    from c2f.runs.runner import run as run
    from c2f.stages.contract.clip import Clip as Clip
    from c2f.stages.contract.needs import stage as stage
    from c2f.stages.contract.parameters import Parameters as Parameters
    from c2f.stages.contract.products import Layout as Layout
    from c2f.stages.contract.products import Product as Product
    from c2f.stages.contract.strokes import Stroke as Stroke
    from c2f.tuning.status import stage_status as stage_status
    from c2f.tuning.sweeping import sweep as sweep
    from c2f.workflows.workflow import Workflow as Workflow

_MODULES = {
    "BAD_INPUT": "errors",
    "Clip": "stages.contract.clip",
    "Composite": "render.settings",
    "Cutout": "render.settings",
    "Edge": "render.settings",
    "Job": "runs.job",
    "Layer": "render.settings",
    "Parameters": "stages.contract.parameters",
    "Result": "results.result",
    "Runner": "runs.runner",
    "Stroke": "stages.contract.strokes",
    "Workflow": "workflows.workflow",
    "compose": "render.compose",
    "composite_frame": "render.compose",
    "correct": "corrections.editing",
    "cutout_frame": "render.export",
    "export": "render.export",
    "list_corrections": "corrections.editing",
    "inspect": "inspection.examining",
    "list_cache": "results.pruning",
    "load": "runs.last",
    "picture": "inspection.pictures",
    "prune_cache": "results.pruning",
    "Product": "stages.contract.products",
    "Layout": "stages.contract.products",
    "stage": "stages.contract.needs",
    "run": "runs.runner",
    "stage_status": "tuning.status",
    "sweep": "tuning.sweeping",
    "undo": "corrections.editing",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'c2f' has no attribute {name!r}")
    return getattr(import_module(f"c2f.{_MODULES[name]}"), name)
