// Where the frame lies on the canvas.

import { $, clamp } from "./dom.js";
import { change, store, video } from "./store.js";

const MARGIN = 14;
const MOST_ZOOM = 32;
const canvas = $("#screen");
const [width, height] = video.size;

/** @returns {Placement} */
export function placement() {
  if (store.placed) return store.placed;
  const { clientWidth, clientHeight } = canvas;
  const scale = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - MARGIN) / height);
  return { scale, x: (clientWidth - width * scale) / 2, y: (clientHeight - MARGIN - height * scale) / 2 };
}

export const fit = () => change({ placed: null });

/** Zoom about the pointer, or else the middle. */
export function zoom(factor) {
  const { scale, x, y } = placement();
  const about = store.pointer ?? { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
  const ratio = clamp(scale * factor, 100 / Math.max(width, height), MOST_ZOOM) / scale;
  const placed = { x: about.x - (about.x - x) * ratio, y: about.y - (about.y - y) * ratio };
  change({ placed: { scale: scale * ratio, ...placed } });
}

export function pan(byX, byY) {
  const { scale, x, y } = placement();
  const visible = 40;
  const placed = {
    scale,
    x: clamp(x + byX, visible - width * scale, canvas.clientWidth - visible),
    y: clamp(y + byY, visible - height * scale, canvas.clientHeight - visible),
  };
  change({ placed });
}

/**
 * The pixel of the frame that is nearest to a place on the canvas, and whether it is right there.
 * @param {Pointer} pointer
 * @returns {{point: Point, isInside: boolean}}
 */
export function inFrame(pointer) {
  const { scale, x, y } = placement();
  const at = [Math.floor((pointer.x - x) / scale), Math.floor((pointer.y - y) / scale)];
  const [column, row] = [clamp(at[0], 0, width - 1), clamp(at[1], 0, height - 1)];
  return { point: [column, row], isInside: column === at[0] && row === at[1] };
}

/** @type {(start: Pointer) => Gesture} */
export function panning(start) {
  let previous = start;
  return {
    cursor: "grabbing",
    move(pointer) {
      pan(pointer.x - previous.x, pointer.y - previous.y);
      previous = pointer;
    },
  };
}
