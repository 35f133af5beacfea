// The tools, and the list of corrections.

import { $, buttonGroup, clamp, element, iconButton } from "./dom.js";
import { change, edit, seek, store, video, watch, watchFor } from "./store.js";
import { isInRange, kindOf } from "./timeline.js";

const WIDEST = video.radius * 10;

/** Undo and redo go to the frame that they change, so that nothing happens out of sight. */
function visit(frame) {
  if (isInRange(frame)) seek(frame);
  return { frame: store.frame };
}

export function undo() {
  if (!store.server.corrections.length) return;
  edit("undo", () => {
    const { corrections } = store.server;
    return { index: Math.max(corrections.length - 1, 0), ...visit(corrections.at(-1)?.frame) };
  });
}

export function redo() {
  if (store.server.undone.length) edit("redo", () => visit(store.server.undone.at(-1)));
}

export function resizeBrush(direction) {
  const step = Math.ceil(store.radius / 5) * direction;
  change({ radius: clamp(store.radius + step, 1, WIDEST) });
}

/** @param {Correction} correction */
function summary({ strokes }) {
  if (!strokes.length) return "whole mask";
  const kinds = [...new Set(strokes.map(({ kind }) => kind))].join(" and ");
  return `${kinds} ${strokes.some(({ points }) => points.length > 1) ? "stroke" : "point"}`;
}

/** @type {(correction: ServerState["corrections"][number], index: number) => HTMLElement} */
function row(correction, index) {
  const { frame, text } = correction;
  const jump = element(
    "button",
    { className: "jump", title: text, disabled: !isInRange(frame), onclick: () => seek(frame) },
    element("span", { className: kindOf(correction) }, "◆"),
    element("b", {}, `Frame ${frame}`),
    element("span", { className: "text" }, summary(correction)),
  );
  const remove = iconButton("close", "Delete this correction", () => edit("undo", () => ({ index })));
  return element("li", { ariaCurrent: String(frame === store.frame) }, jump, remove);
}

const markTool = buttonGroup("tool", (tool) => change({ tool }));
$("#radius").max = String(WIDEST);
$("#radius").oninput = () => change({ radius: $("#radius").valueAsNumber });
$("#undo").onclick = undo;
$("#redo").onclick = redo;
$("#strokes").onclick = () => change({ showsStrokes: !store.showsStrokes });

watch(["tool", "radius", "showsStrokes", "server"], () => {
  markTool(store.tool);
  $("#radius").valueAsNumber = store.radius;
  $("#diameter").textContent = `${2 * store.radius} px`;
  $("#strokes").ariaPressed = String(store.showsStrokes);
  $("#undo").disabled = !store.server.corrections.length;
  $("#redo").disabled = !store.server.undone.length;
});

const listed = () => store.server.corrections.map(({ frame, text }) => [frame, text, frame === store.frame]);
watchFor(["server", "frame"], listed, () => {
  const { corrections } = store.server;
  $("#hint").hidden = corrections.length > 0;
  $("#corrections ol").replaceChildren(...corrections.map(row).toReversed());
});
