// The brushes: drawing a stroke, and showing strokes on the frame.

import { colour, rimmed } from "./dom.js";
import { edit, waiting } from "./outbox.js";
import { isFresh, store } from "./store.js";
import { inFrame } from "./viewport.js";

/** @type {(pointer: Pointer) => BrushKind} */
const kindAt = ({ isOther }) => ((store.tool === "keep") === isOther ? "drop" : "keep");

/** A stroke is "wet", and as wide as the brush, until the mask shows it. Then it is a thin line. */
function paintStrokes(context, strokes, isWet, scale) {
  Object.assign(context, { globalAlpha: isWet ? 0.75 : 1, lineCap: "round", lineJoin: "round" });
  for (const { kind, points, radius } of strokes) {
    context.beginPath();
    // The small offset makes a dot of a single point.
    context.moveTo(points[0][0] + 0.49, points[0][1] + 0.5);
    for (const [x, y] of points) context.lineTo(x + 0.5, y + 0.5);
    if (isWet) Object.assign(context, { strokeStyle: colour(kind), lineWidth: 2 * radius }).stroke();
    else rimmed(context, colour(kind), (points.length > 1 ? 2.5 : 7) / scale, 2.5 / scale);
  }
  context.globalAlpha = 1;
}

/** @type {(context: CanvasRenderingContext2D, shown: Wanted, scale: number) => void} */
export function paintCorrections(context, { frame, view }, scale) {
  const here = (corrections) => corrections.filter((each) => each.frame === frame).flatMap((each) => each.strokes);
  const isResult = view === "cutout" || view === "composite";
  if (!isFresh(frame) || (store.showsStrokes && !isResult && !store.isPeeking)) {
    paintStrokes(context, here(store.server.corrections), !isFresh(frame), scale);
  }
  paintStrokes(context, here(waiting("correct")), true, scale);
}

/** The brush's outline, in the canvas's own pixels. */
export function paintBrush(context, pointer, scale) {
  context.beginPath();
  context.arc(pointer.x, pointer.y, Math.max(store.radius * scale, 2), 0, 2 * Math.PI);
  rimmed(context, colour(kindAt(pointer)), 1.5, 2);
}

/**
 * Leaving the frame ends a stroke at the border, and coming back starts another.
 * @type {(start: Pointer, frame: number) => Gesture}
 */
export function stroking(start, frame) {
  const [kind, radius] = [kindAt(start), store.radius];
  /** @type {Correction["strokes"]} */
  const strokes = [];
  let previous = { ...inFrame(start), isInside: false };

  function extend(pointer, spacing) {
    const { point, isInside } = inFrame(pointer);
    if (isInside && !previous.isInside) strokes.push({ kind, radius, points: [previous.point] });
    const points = strokes.at(-1)?.points;
    if (points && (isInside || previous.isInside)) {
      const [lastX, lastY] = points[points.length - 1];
      if (Math.hypot(point[0] - lastX, point[1] - lastY) > (isInside ? spacing : 0)) points.push(point);
    }
    previous = { point, isInside };
  }

  extend(start, 0);
  return {
    move: (pointer) => extend(pointer, radius / 2),
    paint: (context, scale) => paintStrokes(context, strokes, true, scale),
    finish(pointer) {
      extend(pointer, 0);
      if (strokes.length) edit("correct", { frame, strokes });
    },
  };
}
