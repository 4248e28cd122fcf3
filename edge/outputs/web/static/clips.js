// The recorded clips.

import { attempt, request } from "./api.js";
import { confirmThat, openDialog, toast } from "./dialogs.js";
import { $, button, element, redrawEach } from "./dom.js";
import { store, watch } from "./store.js";
import { duration, moment } from "./words.js";

const LEAD_S = 5;

// The name of a clip that shows this time.
export const clipAt = (time) =>
  store.recording?.clips.find((clip) => !clip.hidden && clip.time <= time && time <= clip.time + clip.seconds)?.name;

const remove = (name) =>
  confirmThat("Delete", "delete this clip", "It cannot be brought back.", () => request("DELETE", `clips/${name}`));

// From the start, or from shortly before the time `at`: one clip can hold minutes of events.
export function play(name, at = 0) {
  const { title, time } = store.recording.clips.find((clip) => clip.name === name);
  const src = `api/clips/${name}.mp4#t=${Math.max(0, at - time - LEAD_S).toFixed(1)}`;
  const video = element("video", { src, controls: true, autoplay: true, muted: true, playsInline: true });
  const actions = element(
    "div",
    { className: "actions" },
    button("Delete", async () => (await remove(name)) && dialog.close(), "danger"),
    element("a", { className: "button", href: `api/clips/${name}.zip`, download: "" }, "Download"),
    element("button", { className: "primary" }, "Close"),
  );
  const note = element("p", { className: "faint" }, "The download holds the settings too, for ", element("code", {}, "edgewatch analyze"), ".");
  const dialog = openDialog(`${title}, ${moment(time)}`, video, note, actions);
}

function row({ off, empty, name, title, time, seconds, hidden }) {
  if (off) {
    const setting = element("code", {}, "recording.enabled = true");
    return element("li", { className: "empty" }, "Recording is off. Set ", setting, " on the device to keep a clip of each alert.");
  }
  if (empty) return element("li", { className: "empty" }, "No clips yet.");
  const poster = !hidden && element("img", { loading: "lazy", alt: "", src: `api/clips/${name}.jpg` });
  const words = element(
    "div",
    { className: "words" },
    element("h3", {}, title),
    hidden && element("p", {}, "Hidden: it is older than a privacy area."),
    element("p", { className: "faint" }, `${moment(time)} · ${seconds === null ? "recording…" : duration(seconds)}`),
  );
  const action = hidden ? button("Delete", () => remove(name), "danger") : button("Play", () => play(name));
  return element("li", { className: "entry" }, poster && element("div", { className: "thumbnail" }, poster), words, action);
}

watch(["recording"], () => {
  const { enabled, clips, problem, used_mb, max_mb, max_days } = store.recording;
  $("clip-bar").hidden = !enabled;
  if (enabled) $("clip-usage").textContent = `${Math.ceil(used_mb)} of ${max_mb} MB · kept ${max_days} d`;
  Object.assign($("clip-problem"), { hidden: !problem, textContent: `The last clip failed: ${problem}.` });
  redrawEach($("clip-list"), clips.length ? clips : [{ off: !enabled, empty: true }], row);
});

// There is less than a minute after a start, a new privacy area or a change of the picture's size.
function saved(seconds) {
  const length = seconds >= 55 ? "minute" : duration(seconds);
  return `Saved the last ${length}${store.live.state.camera === "ok" ? "" : " that the camera sent"}`;
}

$("save-minute").onclick = async ({ target }) => {
  target.disabled = true;
  await attempt(request("POST", "clips").then(({ seconds }) => toast(saved(seconds))));
  target.disabled = false;
};
