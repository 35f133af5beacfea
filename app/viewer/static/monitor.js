// The canvas: zoom, pan, and the brushes.

import { $, clamp, colour, painter } from "./dom.js";
import { change, edit, isFresh, store, video, watch } from "./store.js";

const MARGIN = 14;
const MOST_ZOOM = 32;
const canvas = $("#screen");
const [width, height] = video.size;

/** @type {{scale: number, x: number, y: number} | null} Where the frame lies, or null to fit it. */
let placed = null;
/** @type {{x: number, y: number, isOther: boolean} | null} `isOther` asks for the other brush. */
let pointer = null;
/** @type {Drawing | null} */
let drawing = null;
/** Whether a held button is moving the frame. */
let isDragging = false;
/** Corrections that are drawn, but that the server has not confirmed. */
const unsent = new Set();

function placement() {
  if (placed) return placed;
  const { clientWidth, clientHeight } = canvas;
  const scale = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - MARGIN) / height);
  return { scale, x: (clientWidth - width * scale) / 2, y: (clientHeight - MARGIN - height * scale) / 2 };
}

export function fit() {
  placed = null;
  repaint();
}

/** Zoom about the pointer, or else the middle. */
export function zoom(factor) {
  const { scale, x, y } = placement();
  const [atX, atY] = pointer ? [pointer.x, pointer.y] : [canvas.clientWidth / 2, canvas.clientHeight / 2];
  const ratio = clamp(scale * factor, 100 / Math.max(width, height), MOST_ZOOM) / scale;
  placed = { scale: scale * ratio, x: atX - (atX - x) * ratio, y: atY - (atY - y) * ratio };
  repaint();
}

function pan(byX, byY) {
  const { scale, x, y } = placement();
  const visible = 40;
  placed = {
    scale,
    x: clamp(x + byX, visible - width * scale, canvas.clientWidth - visible),
    y: clamp(y + byY, visible - height * scale, canvas.clientHeight - visible),
  };
}

const other = (kind) => (kind === "keep" ? "drop" : "keep");

/** Stroke the current path in a brush's colour, with a dark rim that shows it on any picture. */
function rimmed(context, kind, lineWidth, rim) {
  Object.assign(context, { strokeStyle: "#000a", lineWidth: lineWidth + rim }).stroke();
  Object.assign(context, { strokeStyle: colour(kind), lineWidth }).stroke();
}

/** A stroke is "wet", and as wide as the brush, until the mask shows it. Then it is a thin line. */
function paintCorrections(context, corrections, isWet, scale) {
  Object.assign(context, { globalAlpha: isWet ? 0.75 : 1, lineCap: "round", lineJoin: "round" });
  const here = [...corrections].filter(({ frame }) => frame === store.shown?.frame);
  for (const { kind, points, radius } of here.flatMap(({ strokes }) => strokes)) {
    context.beginPath();
    // The small offset makes a dot of a single point.
    context.moveTo(points[0][0] + 0.49, points[0][1] + 0.5);
    for (const [x, y] of points) context.lineTo(x + 0.5, y + 0.5);
    if (isWet) Object.assign(context, { strokeStyle: colour(kind), lineWidth: 2 * radius }).stroke();
    else rimmed(context, kind, (points.length > 1 ? 2.5 : 7) / scale, 2.5 / scale);
  }
}

function paintBrush(context, { x, y, isOther }, radius) {
  const kind = drawing?.kind ?? (isOther ? other(store.tool) : store.tool);
  context.beginPath();
  context.arc(x, y, Math.max(radius, 2), 0, 2 * Math.PI);
  rimmed(context, kind, 1.5, 2);
}

const repaint = painter(canvas, (context) => {
  const { scale, x, y } = placement();
  const { shown } = store;
  $("#zoom").textContent = `${Math.round(scale * 100)}%`;
  if (!shown) return;
  context.save();
  context.transform(scale, 0, 0, scale, x, y);
  context.imageSmoothingEnabled = scale < 3 || shown.bitmap.width < width;
  context.drawImage(shown.bitmap, 0, 0, width, height);
  context.rect(0, 0, width, height);
  context.clip();
  const isResult = ["cutout", "composite"].includes(shown.view);
  if (!isFresh(shown.frame) || (store.showsStrokes && !isResult && !store.isPeeking)) {
    paintCorrections(context, store.server.corrections, !isFresh(shown.frame), scale);
  }
  paintCorrections(context, unsent, true, scale);
  context.restore();
  const isPanning = isDragging || (!drawing && store.tool === "pan");
  canvas.style.cursor = isPanning ? (isDragging ? "grabbing" : "grab") : "crosshair";
  if (pointer && !isPanning) paintBrush(context, pointer, store.radius * scale);
  Object.assign(canvas.dataset, { frame: shown.frame, view: shown.view, quality: shown.quality });
});

/** Extend the stroke. Leaving the frame ends it at the border, and coming back starts another. */
function draw(event) {
  if (!drawing) return;
  const { scale, x, y } = placement();
  const at = [Math.floor((event.offsetX - x) / scale), Math.floor((event.offsetY - y) / scale)];
  /** @type {Point} */
  const point = [clamp(at[0], 0, width - 1), clamp(at[1], 0, height - 1)];
  const isInside = point[0] === at[0] && point[1] === at[1];
  const { kind, correction, wasInside, previous } = drawing;
  if (isInside && !wasInside) {
    correction.strokes.push({ kind, radius: store.radius, points: [previous ?? point] });
  }
  const stroke = correction.strokes.at(-1);
  if (stroke && (isInside || wasInside)) {
    const { points, radius } = stroke;
    const [lastX, lastY] = points[points.length - 1];
    const distance = Math.hypot(point[0] - lastX, point[1] - lastY);
    const spacing = isInside && event.type === "pointermove" ? radius / 2 : 0;
    if (distance > spacing) points.push(point);
  }
  Object.assign(drawing, { wasInside: isInside, previous: point });
}

function track(event) {
  pointer = { x: event.offsetX, y: event.offsetY, isOther: event.altKey };
  repaint();
}

canvas.onpointerdown = (event) => {
  if (drawing || isDragging || !store.shown) return;
  canvas.setPointerCapture(event.pointerId);
  if (event.button === 1 || store.tool === "pan") {
    isDragging = true;
  } else {
    const { frame } = store.shown;
    change({ isPlaying: false, frame });
    const kind = event.altKey || event.button === 2 ? other(store.tool) : store.tool;
    drawing = { kind, correction: { frame, strokes: [] } };
    unsent.add(drawing.correction);
    draw(event);
  }
  track(event);
};

canvas.onpointermove = (event) => {
  draw(event);
  if (isDragging && pointer) pan(event.offsetX - pointer.x, event.offsetY - pointer.y);
  track(event);
};

canvas.onpointerup = async (event) => {
  const correction = drawing?.correction;
  draw(event);
  [drawing, isDragging] = [null, false];
  if (correction?.strokes.length) await edit("correct", () => correction);
  unsent.delete(correction);
  repaint();
};

export function abandonStroke() {
  unsent.delete(drawing?.correction);
  [drawing, isDragging] = [null, false];
  repaint();
}

canvas.onpointercancel = abandonStroke;
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointerleave = () => {
  pointer = null;
  repaint();
};

canvas.onwheel = (event) => {
  event.preventDefault();
  track(event);
  // A pinch on a trackpad comes as a wheel with Ctrl and small steps.
  if (event.shiftKey) pan(-event.deltaX, -event.deltaY);
  else zoom(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 0.01 : 0.002), -0.3, 0.3)));
};

$("#zoom").onclick = fit;
watch(["shown", "server", "tool", "radius", "showsStrokes"], repaint);
watch(["shown", "server", "isPlaying"], () => {
  const { shown, server } = store;
  const isWaiting = shown && server.status === "computing" && !isFresh(shown.frame);
  $("#pending").hidden = !isWaiting || store.isPlaying;
  $("#pending").textContent = shown?.isStandIn ? "Computing this frame…" : "Updating this frame…";
});
