// What the page knows: the video, the server's state and the user's choices.

import { GONE, json } from "./api.js";
import { $, clamp, sleep } from "./dom.js";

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

/** @type {Store} */
export const store = {
  server,
  confidence,
  doubts: [],
  frame: clamp(Number(location.hash.slice(1)) || 0, video.first, last),
  shown: null,
  isPlaying: false,
  view: "overlay",
  stage: "",
  isPeeking: false,
  tool: "keep",
  radius: video.radius,
  showsStrokes: true,
  panel: "corrections",
  kind: "cutout",
  choices: video.choices,
  error: null,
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

let queue = Promise.resolve(true);

/** Send an edit after those before it. `body` may be a function, called when its turn comes. */
export function send(path, body = {}) {
  queue = queue.then(async () => {
    try {
      accept(await json(path, typeof body === "function" ? body() : body));
      return true;
    } catch (error) {
      report(error);
      return false;
    }
  });
  return queue;
}

/** An edit that computes: the frame on screen comes first, and an old error is out of date. */
export function edit(path, body = () => ({})) {
  change({ error: null });
  return send(path, () => ({ frame: store.frame, ...body() }));
}

/** @param {ServerState | null} state */
function accept(state) {
  if (!state || state.revision < store.server.revision) return;
  if (state.loads !== store.server.loads) location.reload();
  else change({ server: state });
}

export async function follow() {
  for (;;) {
    try {
      accept(await json(`state?seen=${store.server.revision}`));
      if (store.error === GONE) change({ error: null });
    } catch (error) {
      report(error);
      await sleep(2000);
    }
  }
}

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
