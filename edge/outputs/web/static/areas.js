// The list of zones and areas, and the buttons under the picture.

import { $, button, element, redraw, redrawEach } from "./dom.js";
import { editor } from "./editor.js";
import { areaSettings, liveZone, store, watch } from "./store.js";
import { showTab } from "./tabs.js";
import { tuneZone } from "./tuning.js";
import { KINDS, capital, othersIn, zoneName, zoneState } from "./words.js";

function describe(kind, name) {
  const selected = editor.isSelected({ kind, name });
  if (kind !== "zones") return { kind, name, selected, word: capital(KINDS[kind]), tone: kind };
  if (areaSettings({ kind, name })?.enabled === false) return { kind, name, selected, word: "Off", tone: "unknown" };
  const zone = liveZone(name);
  const { word, tone } = zoneState(zone);
  const words = [word, ...othersIn(zone), zone?.available && !zone.visible && "out of view"];
  return { kind, name, selected, tone, word: words.filter(Boolean).join(", ") };
}

function row({ kind, name, word, tone, selected }) {
  const parts = [
    element("span", { className: `dot ${tone}` }),
    element("span", { className: "name" }, kind === "zones" ? zoneName(name) : name),
    element("span", { className: "faint" }, word),
  ];
  if (kind === "zones" && name === "all") return element("li", { className: "row" }, ...parts);
  const onclick = () => {
    editor.select(selected ? null : { kind, name });
    $("viewer").scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  return element("li", {}, element("button", { className: "row", ariaPressed: selected, onclick }, ...parts));
}

function drawList() {
  const named = Object.keys(KINDS).flatMap((kind) =>
    Object.keys(store.device?.settings[kind] ?? {}).map((name) => describe(kind, name)),
  );
  redrawEach($("areas"), [describe("zones", "all"), ...named], row);
}

const toolbar = (hint, ...buttons) => [
  element("div", { className: "actions" }, ...buttons),
  element("span", { className: "faint" }, hint),
];

const enabledIf = (condition, node) => Object.assign(node, { disabled: !condition });

function tools({ drawing, closable, selected, inView, ready }) {
  if (drawing) {
    const done = enabledIf(closable, button("Done", () => editor.finish(), "primary"));
    const hint = drawing === "lines" ? "Drag from end to end, or tap each end." : "Drag a rectangle, or tap each corner in turn.";
    return toolbar(hint, done, button("Cancel", () => editor.cancel()));
  }
  if (selected) {
    const rules = () => {
      tuneZone(selected.name);
      showTab("tuning");
    };
    const isLine = selected.kind === "lines";
    const hint = isLine ? "Drag it or an end. The arrow points the way in." : "Drag it or a handle. A double tap removes a corner.";
    return toolbar(
      inView ? hint : "It is not in this picture.",
      button("Done", () => editor.cancel(), "primary"),
      button("Rename", () => editor.rename()),
      selected.kind === "zones" && button("Rules", rules),
      isLine && enabledIf(inView, button("Reverse", () => editor.reverse())),
      button("Delete", () => editor.remove(), "danger"),
    );
  }
  const adders = Object.entries(KINDS).map(([kind, noun]) =>
    enabledIf(ready, button(`+ ${capital(noun)}`, () => editor.begin(kind), kind === "zones" ? "primary" : "")),
  );
  return toolbar("", ...adders).slice(0, 1);
}

function drawTools() {
  const { complete, selected, draft } = editor;
  const drawing = editor.drawing && draft.kind;
  const inView = store.shown?.areas.some((area) => editor.isSelected(area));
  const ready = Boolean(store.shown && store.connected && store.live.view && !store.live.withheld);
  redraw($("tools"), { drawing, closable: complete, selected, inView, ready }, tools);
}

watch(["live", "device", "editing", "connected"], drawList);
watch(["live", "shown", "editing", "connected"], drawTools);
