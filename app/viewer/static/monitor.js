// The canvas: it shows the frame, and hands the pointer to the tool.

import { paintBrush, paintCorrections, stroking } from "./brush.js";
import { $, clamp, painter } from "./dom.js";
import { waiting } from "./outbox.js";
import { paintPicks, picking } from "./picker.js";
import { change, isFresh, store, video, watch } from "./store.js";
import { fit, pan, panning, placement, zoom } from "./viewport.js";

const canvas = $("#screen");
const [width, height] = video.size;

/** @type {Gesture & {pointerId: number} | null} What the held button is doing. */
let gesture = null;

export const isInGesture = () => gesture !== null;

export function abandonGesture() {
  gesture = null;
  repaint();
}

const repaint = painter(canvas, (context) => {
  const { scale, x, y } = placement();
  const { shown, pointer, tool } = store;
  $("#zoom").textContent = `${Math.round(scale * 100)}%`;
  change({ zoom: Math.max(Number((scale * devicePixelRatio).toPrecision(4)), 0.01) });
  if (!shown) return;
  context.save();
  context.transform(scale, 0, 0, scale, x, y);
  context.imageSmoothingEnabled = scale < 3 || shown.bitmap.width !== width;
  context.drawImage(shown.bitmap, 0, 0, width, height);
  context.rect(0, 0, width, height);
  context.clip();
  paintPicks(context, shown, scale);
  paintCorrections(context, shown, scale);
  gesture?.paint?.(context, scale);
  context.restore();
  canvas.style.cursor = gesture?.cursor ?? (tool === "pan" ? "grab" : "crosshair");
  if (pointer && !gesture && (tool === "keep" || tool === "drop")) paintBrush(context, pointer, scale);
  Object.assign(canvas.dataset, { frame: shown.frame, view: shown.view, quality: shown.quality });
});

/** @type {(event: MouseEvent) => Pointer} */
const pointerOf = ({ offsetX, offsetY, altKey, button }) => ({ x: offsetX, y: offsetY, isOther: altKey || button === 2 });

canvas.onpointerdown = (event) => {
  if (gesture || !store.shown) return;
  canvas.setPointerCapture(event.pointerId);
  const [start, { frame }] = [pointerOf(event), store.shown];
  const begin = event.button === 1 || store.tool === "pan" ? panning : store.tool === "pick" ? picking : stroking;
  if (begin !== panning) change({ isPlaying: false, frame });
  gesture = { ...begin(start, frame), pointerId: event.pointerId };
  change({ pointer: null });
  repaint();
};

canvas.onpointermove = (event) => {
  if (!gesture) change({ pointer: pointerOf(event) });
  else if (gesture.pointerId === event.pointerId) gesture.move(pointerOf(event));
  repaint();
};

canvas.onpointerup = (event) => {
  if (gesture?.pointerId !== event.pointerId) return;
  gesture.finish?.(pointerOf(event));
  change({ pointer: { ...pointerOf(event), isOther: event.altKey } });
  abandonGesture();
};

canvas.onpointercancel = abandonGesture;
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointerleave = () => change({ pointer: null });

canvas.onwheel = (event) => {
  event.preventDefault();
  if (gesture) return;
  change({ pointer: pointerOf(event) });
  // A pinch on a trackpad comes as a wheel with Ctrl and small steps.
  if (event.shiftKey) pan(-event.deltaX, -event.deltaY);
  else zoom(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 0.01 : 0.002), -0.3, 0.3)));
};

function pendingText() {
  const { shown, server } = store;
  if (waiting("workflow").length) return "Loading the workflow. The first time, its models are downloaded…";
  if (waiting("pick").length) return "Picking…";
  if (!shown || server.status !== "computing" || isFresh(shown.frame) || store.isPlaying) return "";
  return shown.isStandIn ? "Computing this frame…" : "Updating this frame…";
}

$("#zoom").onclick = fit;
watch(["shown", "server", "outbox", "tool", "radius", "showsStrokes", "placed", "pointer", "highlight"], repaint);
watch(["shown", "server", "outbox", "isPlaying"], () => {
  Object.assign($("#pending"), { hidden: !pendingText(), textContent: pendingText() });
});
