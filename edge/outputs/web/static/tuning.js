// A control for each setting that may be changed remotely, made from the settings' declarations.

import { attempt, configure, request } from "./api.js";
import { save } from "./changes.js";
import { confirmThat } from "./dialogs.js";
import { $, button, element, redraw } from "./dom.js";
import { editor } from "./editor.js";
import { numberControl } from "./numbers.js";
import { areaSettings, presentName, store, watch, zoneNames } from "./store.js";
import { settingName, zoneName } from "./words.js";

let refreshers = [];
let followed;

const zone = () => ($("scope").value === "all" ? null : $("scope").value);

export const tuneZone = (name) => draw(name);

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
  const [section, key, scope] = [declaration.key[0], declaration.key.at(-1), zone()];
  const id = declaration.key.join(".");
  const label = settingName(id);
  const own = () => (scope ? areaSettings({ kind: "zones", name: scope })?.[key] : undefined);
  const value = () => own() ?? store.device.settings[section][key];
  const change = async (wanted) => {
    const patch = scope ? { zones: { [scope]: { [key]: wanted } } } : { [section]: { [key]: wanted } };
    const done = `Saved ${label}${scope ? ` in ${scope}` : ""}: ${inWords(wanted)}`;
    original ??= scope ? own() : value();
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
    inherit.hidden = own() === undefined || section === "zones";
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

function draw(chosen = zone() && presentName({ kind: "zones", name: zone() })) {
  const names = zoneNames();
  redraw($("scope"), names, () => names.map((name) => new Option(name === "all" ? "every zone" : zoneName(name), name)));
  $("scope").value = chosen || "all";
  $("reset").textContent = zone() ? "Reset this zone" : "Reset tuning";
  const { declarations, zone_switch } = store.device;
  const inScope = zone() ? [zone_switch, ...declarations.filter(({ key }) => key[0] === "occupancy")] : declarations;
  const offered = inScope.filter(({ kind }) => kind in CONTROLS);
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

$("reset").onclick = () => {
  const [scope, verb] = [zone(), $("reset").textContent];
  const send = () => request("POST", "commands/reset_tuning", scope ? { zone: scope } : {});
  const what = scope ? `The rules of ${scope} go` : "The rules of every zone go";
  const submit = () => attempt(save(send, scope ? `Reset ${scope}` : "Tuning reset"));
  confirmThat(verb, verb, `${what} back to the configuration file's. Zones, lines and areas stay.`, submit);
};

$("scope").onchange = () => draw();
watch(["device"], draw);
watch(["editing"], () => {
  const name = editor.selected?.kind === "zones" ? editor.selected.name : undefined;
  if (name && name !== followed) tuneZone(name);
  followed = name;
});
