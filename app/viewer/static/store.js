// What the page knows: the video, the server's state and the user's choices.

import { json } from "./api.js";
import { $, clamp } from "./dom.js";

const [setup, server, confidence] = await Promise.all(
  ["setup", "state", "confidence"].map((path) => json(path)),
).catch((error) => {
  $("#error").replaceChildren(error.message);
  $("#error").hidden = false;
  throw error;
});

/** @type {Setup} */
export const video = setup;
export const last = video.first + video.times.length - 1;

/** @type {(keyof Store)[]} These outlast a reload. The address differs for each start of the viewer. */
const REMEMBERED = [
  "outbox", "view", "stage", "tool", "radius", "showsStrokes", "panel", "kind", "choices", "formats", "awaitsExport",
];
const frameInAddress = () => clamp(Math.round(Number(location.hash.slice(1))) || 0, video.first, last);

/** @type {Store} */
export const store = {
  server,
  confidence,
  doubts: [],
  changed: null,
  outbox: [],
  frame: frameInAddress(),
  shown: null,
  isPlaying: false,
  view: "overlay",
  stage: "",
  isPeeking: false,
  placed: null,
  zoom: 1,
  pointer: null,
  pointedRow: null,
  highlight: null,
  tool: "pick",
  radius: video.radius,
  showsStrokes: true,
  panel: "objects",
  kind: "cutout",
  choices: video.choices,
  formats: { cutout: "mov", composite: "mp4" },
  awaitsExport: false,
  error: null,
  ...JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}"),
};

const watchers = [];

/**
 * Call `react` now, and whenever one of these keys changes.
 * @param {(keyof Store)[]} keys
 * @param {() => unknown} react
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

/** @param {Partial<Store>} values */
export function change(values) {
  const changed = Object.keys(values).filter((key) => store[key] !== values[key]);
  Object.assign(store, values);
  for (const { keys, react } of watchers) if (keys.some((key) => changed.includes(key))) react();
}

/**
 * Call `react` now, and whenever the JSON of what `select` takes from the store changes.
 * @param {(keyof Store)[]} keys
 * @param {() => unknown} select
 * @param {() => unknown} react
 */
export function watchFor(keys, select, react) {
  let before;
  watch(keys, () => {
    const selected = JSON.stringify(select());
    if (selected === before) return;
    before = selected;
    react();
  });
}

export const clipOf = (frame) => Math.floor((frame - video.first) / video.clip);
export const isFresh = (frame) => store.server.fresh[clipOf(frame)];
export const report = (error) => change({ error: error.message });

/** @param {number} frame */
export function seek(frame) {
  change({ isPlaying: false, frame: clamp(Math.round(frame), video.first, last) });
}

addEventListener("hashchange", () => seek(frameInAddress()));
watch(REMEMBERED, () => {
  sessionStorage.setItem(location.pathname, JSON.stringify(Object.fromEntries(REMEMBERED.map((key) => [key, store[key]]))));
});

/** Returns a function that starts `task`, or repeats it once if it is already running. */
export function oneAtATime(task) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await task().catch(report);
    }
    isRunning = false;
  };
}
