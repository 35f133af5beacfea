// The caption and the key below a stage's picture.

import { json } from "./api.js";
import { $, element } from "./dom.js";
import { oneAtATime, store, watchFor } from "./store.js";

function entry([meaning, colours]) {
  const patches = colours.map((colour) => {
    const patch = element("i");
    patch.style.background = `rgb(${colour.join(" ")})`;
    return patch;
  });
  return element("li", {}, element("span", {}, ...patches), meaning);
}

const refresh = oneAtATime(async () => {
  const { view, stage } = store;
  $("#legend").hidden = view !== "stage";
  if (view !== "stage") return;
  const { caption, key } = await json(`legend?${new URLSearchParams({ stage })}`);
  $("#legend p").replaceChildren(element("b", {}, stage), caption);
  $("#legend ul").replaceChildren(...Object.entries(key).map(entry));
});

watchFor(["view", "stage"], () => store.view === "stage" && store.stage, refresh);
