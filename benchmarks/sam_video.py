"""Track a click with SAM 2.1's video model: the baseline for the `best` workflow's speed.

Run it as `python -m benchmarks.sam_video VIDEO FRAMES`. It gets the hardware and number format
that c2f uses, and all the cores.
"""

import time
from pathlib import Path

import numpy as np
import torch
import typer
from transformers import Sam2VideoInferenceSession, Sam2VideoModel

from c2f.media.video import open_video
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.runtime import pixels_for
from c2f.stages.models.segmenter import ON
from c2f.workflows.loading.weights import with_weights
from c2f.workflows.workflow import Workflow


def main(video: Path, frames: int) -> None:
    """Print each frame's seconds. They grow until the model remembers seven frames."""
    params = SamParams.model_validate(with_weights(Workflow.load("best").stage("embed")).params)
    weights, device, dtype = params.weights, params.device, getattr(torch, params.numbers)
    model = Sam2VideoModel.from_pretrained(weights, dtype=dtype).to(device).eval()
    side, opened = model.config.image_size, open_video(video)
    session = Sam2VideoInferenceSession(
        video_height=side,
        video_width=side,
        inference_device=device,
        inference_state_device=device,
        video_storage_device=device,
        dtype=dtype,
    )
    click = {
        "point_coords": torch.full((1, 1, 1, 2), side / 2),
        "point_labels": torch.full((1, 1, 1), ON, dtype=torch.int32),
    }
    session.add_point_inputs(session.obj_id_to_idx(1), 0, click)
    session.obj_with_new_inputs = [1]
    for number, picture in enumerate(opened.read(opened.frames[:frames], (side, side))):
        started, cpu = time.perf_counter(), time.process_time()
        with torch.inference_mode():
            found = model(session, frame=pixels_for(model, picture))
        share = np.mean(found.pred_masks.float().cpu().numpy() > 0)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(f"frame {number}: {seconds:.2f} s, {cpu:.2f} s of CPU, mask {share:.1%}")


typer.run(main)
