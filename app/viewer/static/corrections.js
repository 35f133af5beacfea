// The tools, and the list of corrections.

import { $, buttonGroup, clamp, element, iconButton, once } from "./dom.js";
import { edit } from "./outbox.js";
import { change, seek, store, video, watch, watchFor } from "./store.js";
import { isInRange, kindOf } from "./timeline.js";

const WIDEST = video.radius * 10;

/** The server keeps the history. An edit that is still on its way will be in it. */
const can = (way) => Boolean(store.server[way] || store.outbox.length);
export const undo = () => can("undo") && edit("undo");
export const redo = () => can("redo") && edit("redo");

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

/** @type {(correction: ServerState["corrections"][number]) => HTMLElement} */
function row(correction) {
  const { frame, text, key } = correction;
  const jump = element(
    "button",
    { className: "jump", title: text, disabled: !isInRange(frame), onclick: () => seek(frame) },
    element("span", { className: kindOf(correction) }, "◆"),
    element("b", {}, `Frame ${frame}`),
    element("span", { className: "text" }, summary(correction)),
  );
  const remove = iconButton("close", "Delete this correction", once(() => edit("delete", { key })));
  return element("li", { value: frame }, jump, remove);
}

const markTool = buttonGroup("tool", (tool) => change({ tool }));
$("#radius").max = String(WIDEST);
$("#radius").oninput = () => change({ radius: $("#radius").valueAsNumber });
$("#undo").onclick = undo;
$("#redo").onclick = redo;
$("#strokes").onclick = () => change({ showsStrokes: !store.showsStrokes });

watch(["tool", "radius", "showsStrokes"], () => {
  markTool(store.tool);
  $("#size").classList.toggle("idle", store.tool !== "keep" && store.tool !== "drop");
  $("#radius").valueAsNumber = store.radius;
  $("#diameter").textContent = `${2 * store.radius} px`;
  $("#strokes").ariaPressed = String(store.showsStrokes);
});
watch(["server", "outbox"], () => {
  const { undo: undone, redo: redone } = store.server;
  Object.assign($("#undo"), { disabled: !can("undo"), title: `Undo ${undone ?? ""} (Ctrl+Z)` });
  Object.assign($("#redo"), { disabled: !can("redo"), title: `Redo ${redone ?? ""} (Ctrl+Shift+Z)` });
});

let rows = [];
watchFor(["server"], () => store.server.corrections.map(({ key }) => key), () => {
  rows = store.server.corrections.map(row);
  $("#hint").hidden = rows.length > 0;
  $("#corrections ol").replaceChildren(...rows.toReversed());
});
watch(["server", "frame"], () => {
  for (const each of rows) each.ariaCurrent = String(each.value === store.frame);
});
