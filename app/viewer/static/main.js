// Start the page, and give it its keyboard shortcuts.

import { redo, resizeBrush, undo } from "./corrections.js";
import { $, element } from "./dom.js";
import "./exporting.js";
import { openPanel, stepStage } from "./header.js";
import { abandonStroke, fit, zoom } from "./monitor.js";
import "./parameters.js";
import "./player.js";
import { change, follow, last, seek, store, video } from "./store.js";
import { toCorrection, toDoubt, togglePlaying } from "./timeline.js";

const step = (frames) => () => seek(store.frame + frames);
/** @param {Partial<Store>} values */
const set = (values) => () => change(values);
/** @type {View[]} */
const VIEWS = ["overlay", "source", "mask", "cutout", "composite"];

/** @type {[description: string, actions: Record<string, () => unknown>][]} */
const SHORTCUTS = [
  ["Play or pause", { Space: togglePlaying }],
  ["Keep, drop, pan", { K: set({ tool: "keep" }), D: set({ tool: "drop" }), H: set({ tool: "pan" }) }],
  ["One frame", { "←": step(-1), "→": step(1) }],
  ["Brush size", { "[": () => resizeBrush(-1), "]": () => resizeBrush(1) }],
  ["Ten frames", { "Shift+←": step(-10), "Shift+→": step(10) }],
  ["Undo, redo", { "Ctrl+Z": undo, "Ctrl+Shift+Z": redo }],
  ["First, last frame", { Home: () => seek(video.first), End: () => seek(last) }],
  ["Abandon the stroke", { Escape: abandonStroke }],
  ["Previous, next correction", { "↑": () => toCorrection(-1), "↓": () => toCorrection(1) }],
  ["Show or hide strokes", { O: () => change({ showsStrokes: !store.showsStrokes }) }],
  ["Next, previous doubt", { N: () => toDoubt(1), "Shift+N": () => toDoubt(-1) }],
  ["Zoom out, in, to fit", { "-": () => zoom(0.8), "+": () => zoom(1.25), F: fit }],
  ["Views", Object.fromEntries(VIEWS.map((view, index) => [index + 1, set({ view })]))],
  ["Hold to see the source", { S: set({ isPeeking: true }) }],
  ["Previous, next stage", { ",": () => stepStage(-1), ".": () => stepStage(1) }],
  [
    "Corrections, parameters, export",
    { C: () => openPanel("corrections"), P: () => openPanel("parameters"), E: () => openPanel("export") },
  ],
  ["This list", { "?": () => $("#shortcuts").showModal() }],
];
const ACTIONS = Object.assign({}, ...SHORTCUTS.map(([, actions]) => actions));
const NAMES = { " ": "Space", "=": "+", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

function nameOf(event) {
  const { key, shiftKey, ctrlKey, metaKey } = event;
  const name = NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // Signs and digits need Shift or AltGr on some keyboards, so those keys do not count for them.
  const hasShift = shiftKey && /^[A-Z←→]$/.test(name);
  const hasControl = (ctrlKey || metaKey) && !event.getModifierState("AltGraph");
  return `${hasControl ? "Ctrl+" : ""}${hasShift ? "Shift+" : ""}${name}`;
}

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key, altKey }) {
  const isMoving = /^(Arrow|Home|End)/.test(key);
  return (
    target.matches("[type=number], [type=text], select, dialog") ||
    (isMoving && (altKey || target.matches("[type=range]"))) ||
    (key === " " && target.matches("button, summary, [type=checkbox]"))
  );
}

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.target.blur();
  const action = !isTaken(event) && ACTIONS[nameOf(event)];
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("keyup", ({ key }) => key.toUpperCase() === "S" && change({ isPeeking: false }));
addEventListener("blur", set({ isPeeking: false }));

// A clicked control would keep Space and the arrows from the transport.
addEventListener("click", ({ target, detail }) => {
  if (!detail || !(target instanceof Element)) return;
  const clicked = target.closest("button, summary, [type=range], [type=checkbox]");
  if (clicked instanceof HTMLElement) clicked.blur();
});

$("#help").onclick = ACTIONS["?"];
$("#shortcuts dl").append(
  ...SHORTCUTS.flatMap(([text, actions]) => [
    element("dt", {}, ...Object.keys(actions).map((key) => element("kbd", {}, key))),
    element("dd", {}, text),
  ]),
);

follow();
