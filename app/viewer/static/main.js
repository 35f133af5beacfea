// Start the page, and give it its keyboard shortcuts.

import { redo, resizeBrush, undo } from "./corrections.js";
import { $, element } from "./dom.js";
import "./exporting.js";
import { openPanel, stepStage } from "./header.js";
import "./legend.js";
import { abandonGesture, isInGesture } from "./monitor.js";
import "./objects.js";
import { follow } from "./outbox.js";
import "./parameters.js";
import "./player.js";
import { change, last, seek, store, video } from "./store.js";
import { toCorrection, toDoubt, togglePlaying } from "./timeline.js";
import { fit, zoom } from "./viewport.js";

const step = (frames) => () => seek(store.frame + frames);
/** @param {Partial<Store>} values */
const set = (values) => () => change(values);
const tool = (name) => set({ tool: name });
const panel = (name) => () => openPanel(name);
/** @type {View[]} */
const VIEWS = ["overlay", "source", "mask", "cutout", "composite"];

/** @type {[description: string, actions: Record<string, () => unknown>][]} */
const SHORTCUTS = [
  ["Play or pause", { Space: togglePlaying }],
  ["Pick, keep, drop, pan", { V: tool("pick"), K: tool("keep"), D: tool("drop"), H: tool("pan") }],
  ["One frame", { "←": step(-1), "→": step(1) }],
  ["Brush size", { "[": () => resizeBrush(-1), "]": () => resizeBrush(1) }],
  ["Ten frames", { "Shift+←": step(-10), "Shift+→": step(10) }],
  ["Undo, redo", { "Ctrl+Z": undo, "Ctrl+Shift+Z": redo }],
  ["First, last frame", { Home: () => seek(video.first), End: () => seek(last) }],
  ["Abandon the stroke or box", { Escape: abandonGesture }],
  ["Previous, next correction", { "↑": () => toCorrection(-1), "↓": () => toCorrection(1) }],
  ["Show or hide strokes", { O: () => change({ showsStrokes: !store.showsStrokes }) }],
  ["Next, previous doubt", { N: () => toDoubt(1), "Shift+N": () => toDoubt(-1) }],
  ["Zoom out, in, to fit", { "-": () => zoom(0.8), "+": () => zoom(1.25), F: fit }],
  ["Views", Object.fromEntries(VIEWS.map((view, index) => [index + 1, set({ view })]))],
  ["Hold to see the source", { S: set({ isPeeking: true }) }],
  ["Previous, next stage", { ",": () => stepStage(-1), ".": () => stepStage(1) }],
  [
    "Objects, corrections, parameters, export",
    { B: panel("objects"), C: panel("corrections"), P: panel("parameters"), E: panel("export") },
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
    target.matches("[type=number], [type=text], select, dialog[open], dialog[open] *") ||
    (isMoving && (altKey || target.matches("[type=range]"))) ||
    (key === " " && target.matches("button, summary, [type=checkbox], [type=color]"))
  );
}

/** Whether the user last used the pointer, and not the keyboard. */
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true));

addEventListener("keydown", (event) => {
  isPointing = false;
  if (event.key === "Escape" && event.target instanceof HTMLSelectElement) event.target.blur();
  const action = !isTaken(event) && ACTIONS[nameOf(event)];
  if (!action) return;
  event.preventDefault();
  // Any other key would change the frame, the zoom or the brush under a stroke.
  if (!isInGesture() || action === abandonGesture) action();
});
addEventListener("keyup", ({ key }) => key.toUpperCase() === "S" && change({ isPeeking: false }));
addEventListener("blur", set({ isPeeking: false }));

/**
 * A control that was used by pointer would keep Space and the arrows from the transport. It loses
 * the focus before its own handler runs, so that a dialog which it opens does not give it back.
 */
function releaseOn(type, controls) {
  function release({ target }) {
    if (isPointing) target.closest(controls)?.blur();
  }
  addEventListener(type, release, { capture: true });
}
releaseOn("click", "button, summary, [type=range], [type=checkbox]");
releaseOn("change", "select, [type=color]");

$("#help").onclick = ACTIONS["?"];
$("#shortcuts dl").append(
  ...SHORTCUTS.flatMap(([text, actions]) => [
    element("dt", {}, ...Object.keys(actions).map((key) => element("kbd", {}, key))),
    element("dd", {}, text),
  ]),
);

follow();
