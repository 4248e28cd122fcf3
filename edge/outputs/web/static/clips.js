// The recorded clips.

import { attempt, request } from "./api.js";
import { confirmThat, openDialog, toast } from "./dialogs.js";
import { $, button, element, redrawEach } from "./dom.js";
import { refusalWords } from "./reasons.js";
import { store, watch } from "./store.js";
import { duration, moment } from "./words.js";

const LEAD_S = 5;
const GROWING_MS = 2000;
// The clip that a notification's link asks for.
let linked = new URLSearchParams(location.search).get("clip");

const listed = (name) => store.recording?.clips.find((clip) => clip.name === name);

// The name of the clip that an event names, or else of one that shows its time.
export function clipOf(name, time) {
  const shows = (clip) => !clip.hidden && clip.time <= time && time <= clip.time + (clip.seconds ?? Infinity);
  return listed(name)?.hidden === false ? name : store.recording?.clips.find(shows)?.name;
}

// A clip that is still being recorded ends early. It is then fetched again, and goes on from there.
function load(video, name, from) {
  const growing = listed(name)?.seconds === null;
  video.src = `api/clips/${name}.mp4?at=${Date.now()}#t=${from.toFixed(1)}`;
  const goOn = () => video.isConnected && video.ended && load(video, name, Math.max(0, video.currentTime - 0.2));
  video.onended = () => growing && setTimeout(goOn, GROWING_MS);
}

const remove = (name) =>
  confirmThat("Delete", "delete this clip", "It cannot be brought back.", () => request("DELETE", `clips/${name}`));

// From the start, or from shortly before the time `at`: one clip can hold minutes of events.
export function play(name, at = 0) {
  const { title, time } = listed(name);
  const video = element("video", { controls: true, autoplay: true, muted: true, playsInline: true });
  video.dataset.clip = name;
  load(video, name, Math.max(0, at - time - LEAD_S));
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

const whyHidden = (paused) => (paused ? "Hidden while pictures are paused." : "Hidden: it is older than a privacy area.");

function followLink() {
  const [clip, { paused }] = [listed(linked), store.recording];
  linked = null;
  history.replaceState(null, "", location.pathname);
  if (clip && !clip.hidden) play(clip.name);
  else toast(clip ? whyHidden(paused) : "That clip is no longer here.", { bad: true });
}

function row({ off, empty, paused, name, title, time, seconds, hidden }) {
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
    hidden && element("p", {}, whyHidden(paused)),
    element("p", { className: "faint" }, `${moment(time)} · ${seconds === null ? "recording…" : duration(seconds)}`),
  );
  const action = hidden ? button("Delete", () => remove(name), "danger") : button("Play", () => play(name));
  return element("li", { className: "entry" }, poster && element("div", { className: "thumbnail" }, poster), words, action);
}

watch(["recording"], () => {
  const { enabled, clips, paused, problem, used_mb, max_mb, max_days } = store.recording;
  $("clip-bar").hidden = !enabled;
  if (enabled) $("clip-usage").textContent = `${Math.ceil(used_mb)} of ${max_mb} MB · kept ${max_days} d`;
  Object.assign($("clip-problem"), { hidden: !problem, textContent: `The last clip failed. ${refusalWords(problem ?? "")}.` });
  redrawEach($("clip-list"), clips.length ? clips.map((clip) => ({ ...clip, paused })) : [{ off: !enabled, empty: true }], row);
  for (const video of document.querySelectorAll("video")) if (listed(video.dataset.clip)?.hidden) video.closest("dialog").close();
  // A clip is listed a moment after its alert.
  if (listed(linked)) followLink();
  else if (linked) setTimeout(() => linked && followLink(), 2 * GROWING_MS);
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
