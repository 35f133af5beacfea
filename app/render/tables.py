"""Where each object is on each frame: as a CSV table, or as COCO's JSON with run-length masks."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TextIO

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import Plane
from c2f.media.video import Video
from c2f.render.objects import Objects
from c2f.results.result import Result

_COLUMNS = "frame,time,id,name,x,y,left,top,width,height,area,confidence"
_FORMULA_STARTS = tuple("=+-@\t\r\uff1d\uff0b\uff0d\uff20")  # The last four are their wide forms.


@dataclass(frozen=True)
class Sighting:
    """One object on one frame."""

    frame: int
    id: int
    name: str
    mask: Plane
    confidence: float


class Times(NamedTuple):
    """The frames to write, and when each appears."""

    frames: range
    seconds: NDArray[np.float64]


type TableWriter = Callable[[TextIO, Video, Times, Iterable[Sighting]], None]


def sightings(result: Result, video: Video, frames: Iterable[int]) -> Iterator[Sighting]:
    """Frame by frame, at the size of `video`."""
    objects = Objects(result)
    for frame in frames:
        confidence = round(float(result.at("masks", frame, "confidence")), 3)
        for (number, name), mask in objects.on(frame, video.size):
            yield Sighting(frame, number, name, mask, confidence)


def write_tracks(file: TextIO, video: Video, times: Times, seen: Iterable[Sighting]) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(_COLUMNS.split(","))
    for each in seen:
        moments = cv2.moments(each.mask, binaryImage=True)
        centroid = (f"{moments[axis] / moments['m00']:.2f}" for axis in ("m10", "m01"))
        # A spreadsheet would compute such a name. The apostrophe makes it text.
        name = "'" * each.name.startswith(_FORMULA_STARTS) + each.name
        shape = *centroid, *cv2.boundingRect(each.mask), round(moments["m00"])
        time = f"{times.seconds[times.frames.index(each.frame)]:.4f}"
        table.writerow([each.frame, time, each.id, name, *shape, each.confidence])


def write_coco(file: TextIO, video: Video, times: Times, seen: Iterable[Sighting]) -> None:
    width, height = video.size
    categories: dict[str, int] = {}
    is_folder = video.path.is_dir()
    images = (
        {
            "id": frame,
            "file_name": video.files[frame].name if is_folder else f"{frame:05}.png",
            "width": width,
            "height": height,
            "time": round(time, 4),
        }
        for frame, time in zip(*times, strict=True)
    )
    annotations = (
        {
            "id": number,
            "image_id": each.frame,
            "category_id": categories.setdefault(each.name, len(categories) + 1),
            "track_id": each.id,
            "bbox": list(cv2.boundingRect(each.mask)),
            "area": cv2.countNonZero(each.mask),
            "iscrowd": 0,
            "score": each.confidence,
            "segmentation": {"size": [height, width], "counts": run_lengths(each.mask)},
        }
        for number, each in enumerate(seen, 1)
    )
    file.write(f'{{"info": {json.dumps({"description": video.path.name})}, "licenses": []')
    _write_list(file, "images", images)
    _write_list(file, "annotations", annotations)
    _write_list(file, "categories", ({"id": n, "name": name} for name, n in categories.items()))
    file.write("}\n")


def run_lengths(mask: Plane) -> str:
    """COCO's compressed runs, which go down the columns and start with one of background.

    From the fourth on, each is stored less the run two before it. A letter holds five bits, lowest
    first, and a sixth that says whether more follow.
    """
    pixels = cv2.transpose(mask).ravel() > 0
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    runs = np.diff(changes, prepend=0, append=len(pixels))
    runs[3:] = runs[3:] - runs[1:-2]
    letters = []
    for rest in runs.tolist():
        more = True
        while more:
            bits, rest = rest & 31, rest >> 5
            more = rest != (-1 if bits & 16 else 0)
            letters.append(chr(48 + bits + 32 * more))
    return "".join(letters)


def _write_list(file: TextIO, key: str, items: Iterable[Any]) -> None:
    """Add a list to an open JSON object, an item at a time, so that none is held for long."""
    file.write(f',\n"{key}": [')
    file.writelines(f"{',' * (n > 0)}\n{json.dumps(item)}" for n, item in enumerate(items))
    file.write("]")


TABLES: Mapping[str, TableWriter] = {".csv": write_tracks, ".json": write_coco}
