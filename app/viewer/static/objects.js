// The list of objects, and the choice of the workflow that finds them.

import { $, buttonGroup, element, iconButton, once, textBox } from "./dom.js";
import { edit, waiting } from "./outbox.js";
import { isSeen } from "./picker.js";
import { change, seek, store, video, watch, watchFor } from "./store.js";

const objects = () => store.server.objects ?? [];

/** @param {Thing} listed What changes about it, such as its name, is read when it is needed. */
function row({ key, id, colour, isPicked }) {
  const now = () => /** @type {Thing} */ (objects().find((each) => each.key === key));
  const pending = (path) => waiting(path).findLast((each) => each.key === key);
  const swatch = element("span", { className: "swatch" }, String(id));
  swatch.style.setProperty("--own", colour);
  const name = element("input", { type: "text", className: "name", ariaLabel: `Name of object ${id}`, spellcheck: false });
  const span = element("button", { className: "span", title: "Go to its first frame", onclick: () => seek(now().first) });
  const keep = element("input", { type: "checkbox", role: "switch", title: "Keep", ariaLabel: `Keep object ${id}` });
  const forget = iconButton("close", "Forget this pick", once(() => edit("forget", { key })));
  const root = element("li", {}, swatch, name, ...(isPicked ? [forget] : []), span, keep);

  const showName = () => (name.value = pending("rename")?.name ?? now().name);
  textBox(name, () => edit("rename", { key, name: name.value }), showName);
  keep.onchange = () => edit("choose", { key, keep: keep.checked });
  root.onpointerenter = () => change({ pointedRow: key });
  root.onpointerleave = () => change({ pointedRow: null });

  function refresh() {
    const thing = now();
    if (document.activeElement !== name) showName();
    keep.checked = pending("choose")?.keep ?? thing.kept;
    span.textContent = `${thing.first}–${thing.last}`;
    root.classList.toggle("absent", !isSeen(thing, store.frame));
    root.ariaCurrent = String(store.highlight?.key === key);
  }
  return { root, refresh };
}

function note() {
  const { objects: listed, isListed, status } = store.server;
  if (!isListed && status === "computing") return listed ? "Updating the list…" : "Finding the objects…";
  if (!listed) return "This run's objects are not in the cache.";
  if (!listed.length) return "Nothing moved by itself. Pick what you want to keep.";
  return listed.some(({ kept }) => kept) ? "" : "No object is kept, so the masks are empty.";
}

let rows = [];
watchFor(["server"], () => objects().map(({ key, isPicked }) => [key, isPicked]), () => {
  rows = objects().map(row);
  $("#objects ol").replaceChildren(...rows.map(({ root }) => root));
});
watch(["server", "outbox", "frame", "highlight"], () => {
  for (const { refresh } of rows) refresh();
  Object.assign($("#listing"), { hidden: !note(), textContent: note() });
  $("#objects [data-update]").hidden = Boolean(store.server.objects) || store.server.status === "computing";
});

const markWorkflow = buttonGroup("workflow", (name) => name !== video.workflow && edit("workflow", { name }));
markWorkflow(video.workflow);
$("[data-workflow=paper]").hidden = video.workflow !== "paper";
$("[data-workflow=best]").disabled = !video.hasExtra;
$("#install").hidden = video.hasExtra;
