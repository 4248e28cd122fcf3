// The heading: the camera's name, how it is doing, and whatever is wrong.

import { attempt, request } from "./api.js";
import { $, element, redraw } from "./dom.js";
import { liveZone, store, watch } from "./store.js";
import { capital, othersIn, zoneState } from "./words.js";

function pills() {
  if (store.connected === null) return [];
  if (!store.connected) return [{ word: "Not connected", tone: "bad" }];
  const { camera, tamper, dark, tracking, head } = store.live.state;
  if (camera === "stuck") return [{ word: "Detection is stuck", tone: "bad" }];
  if (camera !== "ok") return [camera ? { word: "No camera", tone: "bad" } : { word: "Starting", tone: "unknown" }];
  return [
    store.device?.settings.detector.enabled === false && { word: "Detection off", tone: "motion" },
    store.live.paused && { word: "Pictures paused", tone: "privacy" },
    tamper && { word: "Tampered with", tone: "bad" },
    dark && { word: "Too dark", tone: "motion" },
    head === "jammed" && { word: "Head jammed", tone: "bad" },
    head === "silent" && { word: "Head does not answer", tone: "bad" },
    tracking === "lost" && { word: "Direction lost", tone: "bad" },
    tracking === "check_zones" && { word: "Check the zones", tone: "motion" },
    zoneState(liveZone("all")),
    ...othersIn(liveZone("all")).map((label) => ({ word: capital(label), tone: "motion" })),
  ].filter(Boolean);
}

function vitals({ status, view }) {
  const angle = (degrees, below, above) =>
    Math.abs(degrees) >= 1 && `${Math.round(Math.abs(degrees))}° ${degrees < 0 ? below : above}`;
  const parts = [
    view && status.fps != null && `${Math.round(status.fps)} fps`,
    status.cpu_percent != null && `CPU ${Math.round(status.cpu_percent)}%`,
    status.temperature_c != null && `${status.temperature_c} °C`,
    view && angle(view.yaw_deg, "left", "right"),
    view && angle(view.pitch_deg, "up", "down"),
  ];
  return parts.filter(Boolean).join(" · ") || "Connected";
}

watch(["live", "connected"], () => {
  redraw($("pills"), pills(), (all) => all.map(({ word, tone }) => element("span", { className: `pill ${tone}` }, word)));
  redraw($("vitals"), store.connected ? vitals(store.live) : "Connecting…", (text) => [text]);
  // Without a picture nobody can vouch for the zones, and the same command then uncovers the view.
  const checking = store.connected && store.live.state.tracking === "check_zones";
  $("check-zones").hidden = !(checking && store.live.view && !store.live.withheld);
  $("check-privacy").hidden = !(checking && store.live.withheld && !store.live.paused);
});

watch(["device"], () => {
  $("name").textContent = store.device.name;
  $("version").textContent = `edgewatch ${store.device.version}`;
  document.title = `${store.device.name} · edgewatch`;
  $("sign-out").hidden = !store.device.signed_in;
});

$("sign-out").onclick = async () => (await attempt(request("DELETE", "session"))) && location.reload();
