// Send the user's edits to the server in order, and follow the server's state.

import { GONE, json } from "./api.js";
import { sleep } from "./dom.js";
import { change, oneAtATime, report, seek, store, video } from "./store.js";

const RETRY = 2000;

/** An edit stays in the outbox, through a reload too, until the server has answered it. */
const deliver = oneAtATime(async () => {
  while (store.outbox.length) {
    const { path, body, ticket, onSuccess } = store.outbox[0];
    try {
      const state = await json(`${path}?ticket=${ticket}`, body);
      accept(state);
      change(onSuccess);
      if (state.visit !== undefined && state.visit !== body.frame) seek(state.visit);
    } catch (error) {
      report(error);
      if (store.error === GONE) {
        await sleep(RETRY);
        continue;
      }
    }
    change({ outbox: store.outbox.slice(1) });
  }
});

/**
 * Send a request after those before it. By its ticket the server knows one that it has had.
 * @param {Partial<Store>} onSuccess
 */
export function send(path, body = {}, onSuccess = {}) {
  change({ error: null, outbox: [...store.outbox, { path, body, onSuccess, ticket: crypto.randomUUID() }] });
  deliver();
}

/** Send an edit that changes masks. Those of the frame on screen come first. */
export const edit = (path, body = {}) => send(path, { frame: store.frame, ...body });

/** The bodies of the requests of one kind that are not answered yet. */
export const waiting = (path) => store.outbox.filter((each) => each.path === path).map(({ body }) => body);

/** @param {ServerState | null} state */
export function accept(state) {
  if (!state || state.revision < store.server.revision) return;
  if (state.loads !== store.server.loads) reloadIfAnother().catch(report);
  change({ server: state });
}

/** The page is built for one video, range and workflow. */
async function reloadIfAnother() {
  if (JSON.stringify(await json("setup")) !== JSON.stringify(video)) location.reload();
}

export async function follow() {
  deliver();
  for (;;) {
    try {
      accept(await json(`state?seen=${store.server.revision}`));
      if (store.error === GONE) change({ error: null });
    } catch (error) {
      report(error);
      await sleep(RETRY);
    }
  }
}
