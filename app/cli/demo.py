"""`c2f demo`."""

from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, output, stage_bars


def demo(
    out: Annotated[Path, typer.Option(help="The folder for all it writes.")] = Path("c2f-demo"),
    workflow: options.WorkflowOption = "default",
) -> None:
    """Make a short video with known truth, cut its subject out, and say how close that came."""
    from c2f.demo import showcase
    from c2f.results.names import MASKS

    console.print("Filming a cat that drifts over a lawn, with a moving camera.")
    with stage_bars() as on_progress:
        shown = showcase.show(out, workflow, on_progress)
    output.print(
        f"The {showcase.SCENE.frames} masks overlap the truth with J = {shown.j:.3f}; 1 is exact.\n"
        f"Video:      {out / showcase.VIDEO}\n"
        f"Masks:      {out / showcase.RESULT / MASKS}\n"
        f"Composite:  {out / showcase.COMPOSITE}\n"
        f"The stages: {out / showcase.PICTURE}"
    )
    console.print(
        "Photographs from scikit-image: the cat by Stefan van der Walt (CC0), "
        "the grass by linolafett (CC0) and the galaxies by NASA (public domain).\n"
        "Next, try your own: c2f graph run --video FILE"
    )
