// A control for each setting that may be changed remotely, made from the settings' declarations.

import { attempt, configure, request } from "./api.js";
import { save } from "./changes.js";
import { confirmThat } from "./dialogs.js";
import { $, button, element, redraw } from "./dom.js";
import { numberControl } from "./numbers.js";
import { areaSettings, store, watch, zoneNames } from "./store.js";
import { capital } from "./words.js";

const LABELS = { "detector.enabled": "Detection", "head.mode": "Head" };
let refreshers = [];

const zone = () => ($("scope").value === "all" ? null : $("scope").value);

export function tuneZone(name) {
  $("scope").value = name;
  draw();
}

// Each control gives its field, anything that goes below it, and a way to show a value.
function switchControl(_declaration, _label, change) {
  const field = element("input", { type: "checkbox", onchange: () => change(field.checked) });
  return { field, show: (value) => (field.checked = value) };
}

function choiceControl({ choices }, _label, change) {
  const field = element("select", { onchange: () => change(field.value) });
  const show = (value) => {
    field.replaceChildren(...[...new Set([...choices, value])].map((choice) => new Option(choice, choice)));
    field.value = value;
  };
  return { field, show };
}

const CONTROLS = { number: numberControl, integer: numberControl, switch: switchControl, choice: choiceControl };

const inWords = (value) => (value === true ? "on" : value === false ? "off" : `${value ?? "the default"}`);

function control(declaration) {
  const [section, key] = declaration.key;
  const id = `${section}.${key}`;
  const label = LABELS[id] ?? capital(key.replace(/_s$/, "").replaceAll("_", " "));
  const own = () => (zone() ? areaSettings({ kind: "zones", name: zone() })?.[key] : undefined);
  const value = () => own() ?? store.device.settings[section][key];
  const change = async (wanted) => {
    const patch = zone() ? { zones: { [zone()]: { [key]: wanted } } } : { [section]: { [key]: wanted } };
    const done = `Saved ${label}${zone() ? ` in ${zone()}` : ""}: ${inWords(wanted)}`;
    original ??= zone() ? own() : value();
    if (!(await attempt(save(() => configure(patch), done))) || wanted === null) show(value());
  };
  const { field, below, show } = CONTROLS[declaration.kind](declaration, label, change);
  field.id = id;
  const inherit = button("Use default", () => change(null));
  // The offer to undo is gone in seconds. This stays.
  const back = button("", () => change(original));
  let shown, original;
  refreshers.push(() => {
    // A change to another setting must not undo what is being typed into this one.
    if (shown !== value()) show((shown = value()));
    inherit.hidden = own() === undefined;
    back.hidden = original === undefined || original === value();
    redraw(back, inWords(original), (words) => [`Back to ${words}`]);
  });
  const unit = declaration.unit && element("span", { className: "faint" }, ` (${declaration.unit})`);
  const help = declaration.help.split("`").map((text, index) => (index % 2 ? element("code", {}, text) : text));
  return element(
    "div",
    { className: "control" },
    element("label", { htmlFor: id }, label, unit),
    element("span", { className: "value" }, back, inherit, field),
    below,
    element("p", { className: "faint" }, ...help),
  );
}

function draw() {
  const chosen = $("scope").value;
  const names = zoneNames();
  redraw($("scope"), names, () => names.map((name) => new Option(name === "all" ? "every zone" : name, name)));
  $("scope").value = names.includes(chosen) ? chosen : "all";
  const offered = store.device.declarations.filter(({ key, kind }) => kind in CONTROLS && (!zone() || key[0] === "occupancy"));
  redraw($("controls"), [zone(), offered], () => {
    refreshers = [];
    return offered.map(control);
  });
  for (const refresh of refreshers) refresh();
}

for (const node of document.querySelectorAll("[data-command]")) {
  const { command, done, ask } = node.dataset;
  const send = () => request("POST", `commands/${command}`);
  const run = () => (command === "reset_tuning" ? attempt(save(send, done)) : attempt(send(), done));
  node.onclick = ask ? () => confirmThat(node.textContent, node.textContent, ask, run) : run;
}

$("scope").onchange = draw;
watch(["device"], draw);
