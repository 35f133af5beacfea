// The title, the views, the panels' tabs, the status and the notices.

import { GONE } from "./api.js";
import { $, $$, buttonGroup } from "./dom.js";
import { edit } from "./outbox.js";
import { change, last, store, video, watch, watchFor } from "./store.js";

const stages = () => Object.keys(store.server.stages).filter((name) => name !== "masks");

export function stepStage(direction) {
  const names = stages();
  const at = store.view === "stage" ? names.indexOf(store.stage) : direction > 0 ? -1 : 0;
  change({ view: "stage", stage: names.at((at + direction) % names.length) });
}

/** The export panel comes with its preview, and leaves with it. */
export function openPanel(panel) {
  const isLeaving = store.panel === "export" && store.view === store.kind;
  change({ panel, view: panel === "export" ? store.kind : isLeaving ? "overlay" : store.view });
}

function statusText() {
  const { status, fresh } = store.server;
  if (store.outbox.length && status === "saved") return "Sending";
  if (status !== "computing") return { saving: "Saving", saved: "Saved", failed: "Failed" }[status];
  if (!Object.values(store.server.stages).some(({ left }) => left)) return "Computing";
  return `Computing · ${fresh.filter(Boolean).length} of ${fresh.length} clips done`;
}

document.title = `${video.name} · c2f`;
Object.assign($("#name"), { textContent: video.name, title: `Results are in ${video.folder}` });
$("#facts").textContent = [
  video.size.join("×"),
  `${Number(video.rate.toFixed(2))} fps`,
  video.first ? `frames ${video.first}–${last}` : `${video.times.length} frames`,
].join(" · ");

const markView = buttonGroup("view", (view) => change({ view }));
const markPanel = buttonGroup("panel", openPanel);
$("#stage").onchange = () => change({ view: "stage", stage: $("#stage").value });
$("#dismiss").onclick = () => change({ error: null });
for (const button of $$("[data-update]")) button.onclick = () => edit("update");

watchFor(["server"], stages, () => {
  const prompt = Object.assign(new Option("Stage", ""), { hidden: true });
  $("#stage").replaceChildren(prompt, ...stages().map((name) => new Option(name)));
  if (store.view === "stage" && !stages().includes(store.stage)) change({ view: "overlay" });
});
watch(["view", "stage", "server"], () => {
  markView(store.view);
  $("#stage").value = store.view === "stage" ? store.stage : "";
  $("#stage").classList.toggle("chosen", store.view === "stage");
});
watch(["panel"], () => {
  markPanel(store.panel);
  for (const section of $$("aside section")) section.hidden = section.id !== store.panel;
});
watch(["server", "outbox"], () => {
  $("#status").textContent = statusText();
  $("#status").dataset.status = store.server.status;
  $("#outdated").hidden = !store.server.outdated;
});
watchFor(["server"], () => store.server.error, () => change({ error: store.server.error }));
watch(["error", "server"], () => {
  const { error, server } = store;
  $("#error").hidden = !error;
  $("#error p").textContent = error ?? "";
  const updateHelps = server.status === "failed" || error?.endsWith("Update the masks.");
  $("#error [data-update]").hidden = !updateHelps || error === GONE;
});
