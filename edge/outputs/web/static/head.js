// The buttons that turn a driven head, and its presets.

import { attempt, configure, request } from "./api.js";
import { save } from "./changes.js";
import { ask, confirmThat } from "./dialogs.js";
import { $, button, element, redraw } from "./dom.js";
import { nameField } from "./editor.js";
import { store, watch } from "./store.js";

const driven = () => Boolean(store.device?.settings.head);
const presets = () => Object.keys(store.device?.settings.presets ?? {});
let latest = null;

// A command that a later one from this page cut short has not failed.
function steer(command, details, done) {
  const mine = (latest = Symbol());
  const sent = request("POST", `commands/${command}`, details);
  return attempt(sent.catch((error) => (mine === latest ? Promise.reject(error) : { warning: true })), done);
}

export const lookAt = (sheet, point) => driven() && sheet && steer("look", { sheet, point });

function savePreset() {
  const name = nameField("presets");
  const submit = () => {
    const view = [store.live.view.yaw_deg, store.live.view.pitch_deg].map((degrees) => Number(degrees.toFixed(1)));
    return save(() => configure({ presets: { [name.value.trim()]: { view } } }), `Saved ${name.value.trim()}`);
  };
  return ask({ title: "Name this view", content: [name], verb: "Save", submit });
}

function preset(name) {
  const look = button(name === "home" ? "Home" : name, () => steer("look", { preset: name }));
  if (!presets().includes(name)) return look;
  const submit = () => save(() => configure({ presets: { [name]: null } }), `Deleted ${name}`);
  const remove = button("×", () => confirmThat("Delete", `delete ${name}`, "A patrol will no longer go there.", submit));
  remove.ariaLabel = `Delete the preset ${name}`;
  return element("span", {}, look, remove);
}

function draw() {
  $("head").hidden = !driven();
  const ready = Boolean(store.connected && store.live?.view && store.live.state.tracking === "ok");
  redraw($("head"), [driven() && [...new Set(["home", ...presets()])], presets(), ready], ([names]) =>
    names
      ? [
          element("div", { className: "actions" }, ...names.map(preset)),
          element(
            "div",
            { className: "actions" },
            Object.assign(button("+ Preset", savePreset), { disabled: !ready }),
            button("Sweep", () => steer("sweep", {}, "The panorama is complete")),
            button("Stop", () => steer("stop", {}, "The head is still")),
          ),
        ]
      : [],
  );
}

watch(["device", "live", "connected"], draw);
