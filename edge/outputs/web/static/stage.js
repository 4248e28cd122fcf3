// The picture: which one is shown, and why there is none.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { store, update, watch } from "./store.js";

const canvas = $("picture");
const input = (name) => $("layers").querySelector(`[name=${name}]`);
const base = () => $("layers").querySelector("[name=base]:checked").value;
let panorama = null;

export const layer = (name) => input(name).checked && !input(name).disabled;

export const wanted = () => (layer("mask") ? [base(), "mask"] : [base()]);

export function show(message, bitmaps) {
  const { panorama: fresh, ...passing } = bitmaps;
  if (fresh) {
    panorama?.close();
    panorama = fresh;
  }
  const onPanorama = base() === "panorama";
  const sheet = onPanorama ? message.panorama : message.view;
  const picture = onPanorama ? sheet && panorama : passing[base()];
  // The picture must not turn under a drawing.
  const held = editor.draft && editor.draft.sheet !== sheet?.sheet;
  if (picture && !held) {
    paint(picture, layer("mask") && passing.mask);
    update({ shown: { ...sheet, onPanorama } });
  }
  if (message.paused) {
    if (editor.draft) editor.cancel();
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  }
  const blank = !message.view || (message.withheld && !editor.draft);
  curtain(blank ? excuse(message) : "");
  for (const bitmap of Object.values(passing)) bitmap.close();
}

function paint(picture, mask) {
  if (canvas.width !== picture.width || canvas.height !== picture.height) {
    Object.assign(canvas, { width: picture.width, height: picture.height });
    const aspect = picture.width / picture.height;
    $("stage").style.setProperty("--aspect", aspect);
    if (picture !== panorama) document.documentElement.style.setProperty("--camera-aspect", aspect);
  }
  const context = canvas.getContext("2d");
  context.globalAlpha = 1;
  context.drawImage(picture, 0, 0);
  context.globalAlpha = 0.5;
  if (mask) context.drawImage(mask, 0, 0, canvas.width, canvas.height);
}

function excuse({ state, withheld, paused }) {
  if (paused) return "Pictures are paused. Detection goes on.";
  if (withheld) return "Hidden until the camera knows where its privacy areas are.";
  if (state.camera === "stuck") return "Detection is stuck, so nothing is known of the room.";
  return state.camera === "lost" ? "The camera sends no picture. Trying again…" : "Starting…";
}

function curtain(text) {
  if ($("curtain").textContent !== text) $("curtain").textContent = text;
  $("curtain").hidden = !text;
}

$("layers").addEventListener("change", ({ target }) => {
  for (const name of ["mask", "tracks"]) input(name).disabled = base() === "panorama";
  if (target.name === "base") editor.cancel();
  update({ shown: store.shown });
});

watch(["connected"], () => {
  if (store.connected === null) curtain("Connecting…");
  else if (!store.connected) curtain("Not connected. The daemon is away, or has all the viewers it allows.");
});
watch(["device"], () => ($("panorama-choice").hidden = !store.device.turns));
