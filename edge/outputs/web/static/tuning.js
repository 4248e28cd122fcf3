// A control for each setting that may be changed remotely, made from the settings' declarations.

import { attempt, configure, request } from "./api.js";
import { confirmThat } from "./dialogs.js";
import { $, button, element, redraw } from "./dom.js";
import { areaSettings, store, watch, zoneNames } from "./store.js";
import { capital } from "./words.js";

const LABELS = { "detector.enabled": "Detection" };
const NOTCHES = 200;
let refreshers = [];

const zone = () => ($("scope").value === "all" ? null : $("scope").value);

export function tuneZone(name) {
  $("scope").value = name;
  draw();
}

// A delay may run from 0 to a day. The slider is bent so that its default lies well along it.
function slider({ minimum, maximum, kind, default: usual }) {
  const share = (value) => (value - minimum) / (maximum - minimum);
  const bend = share(usual) > 0 && share(usual) < 0.2 ? Math.log(share(usual)) / Math.log(0.35) : 1;
  const tidy = (value) => (kind === "integer" ? Math.round(value) : Number(Number(value.toFixed(4)).toPrecision(2)));
  return {
    notch: (value) => Math.round(NOTCHES * share(value) ** (1 / bend)),
    value: (notch) => Math.max(minimum, Math.min(tidy(minimum + (maximum - minimum) * (notch / NOTCHES) ** bend), maximum)),
  };
}

// Each gives its field, anything that goes below it, and a way to show a value.
function numberControl(declaration, label, change) {
  const { minimum: min, maximum: max, kind } = declaration;
  const field = element("input", { type: "number", min, max, step: kind === "integer" ? 1 : "any" });
  // Text that is no number reads as "" too, and must not be taken for a wish to have the default back.
  field.onchange = () =>
    field.validity.badInput ? field.reportValidity() : change(field.value === "" ? null : field.valueAsNumber);
  if (min === null || max === null) return { field, show: (value) => (field.value = value) };
  const scale = slider(declaration);
  const below = element("input", { type: "range", max: NOTCHES, ariaLabel: `${label} slider` });
  below.oninput = () => (field.value = scale.value(below.valueAsNumber));
  below.onchange = field.onchange;
  const show = (value) => {
    field.value = value;
    if (scale.value(below.valueAsNumber) !== value) below.value = scale.notch(value);
  };
  return { field, below, show };
}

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

function control(declaration) {
  const [section, key] = declaration.key;
  const id = `${section}.${key}`;
  const label = LABELS[id] ?? capital(key.replace(/_s$/, "").replaceAll("_", " "));
  const own = () => (zone() ? areaSettings({ kind: "zones", name: zone() })?.[key] : undefined);
  const value = () => own() ?? store.device.settings[section][key];
  const change = async (wanted) => {
    const patch = zone() ? { zones: { [zone()]: { [key]: wanted } } } : { [section]: { [key]: wanted } };
    if (!(await attempt(configure(patch))) || wanted === null) show(value());
  };
  const { field, below, show } = CONTROLS[declaration.kind](declaration, label, change);
  field.id = id;
  const inherit = button("Use default", () => change(null));
  let shown;
  refreshers.push(() => {
    // A change to another setting must not undo what is being typed into this one.
    if (shown !== value()) show((shown = value()));
    inherit.hidden = own() === undefined;
  });
  const unit = declaration.unit && element("span", { className: "faint" }, ` (${declaration.unit})`);
  const help = declaration.help.split("`").map((text, index) => (index % 2 ? element("code", {}, text) : text));
  return element(
    "div",
    { className: "control" },
    element("label", { htmlFor: id }, label, unit),
    element("span", { className: "value" }, inherit, field),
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
  const run = () => attempt(request("POST", `commands/${command}`), done);
  node.onclick = ask ? () => confirmThat(node.textContent, node.textContent, ask, run) : run;
}

$("scope").onchange = draw;
watch(["device"], draw);
