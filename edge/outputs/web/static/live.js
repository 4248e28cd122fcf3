// The socket. The page asks for a frame when it has drawn the last, and hangs up while it is hidden.

import { request } from "./api.js";
import { store, update } from "./store.js";

const RETRY_MS = 1500;
// The daemon speaks twice a second. After a short silence the page stops vouching for what it shows, but it
// keeps the socket for longer, or a slow link could never finish a picture. While a picture is on its way,
// the silence may also last twice as long as the last one took.
const STALE_MS = 2000;
const SILENCE_MS = 12000;
const DOCUMENTS = { settings: "device", history: "history", clips: "recording" };
const fetched = new Map();
const fetching = new Set();
let hangUp = () => {};

// `wanted()` names the pictures to ask for, and `show(message, bitmaps)` takes them.
export function connect(wanted, show) {
  const redial = () => {
    hangUp();
    if (!document.hidden) dial(wanted, show, redial);
  };
  document.addEventListener("visibilitychange", () => {
    if (store.connected) update({ connected: null });
    redial();
  });
  redial();
}

function dial(wanted, show, redial) {
  const socket = new WebSocket(new URL("api/live", location.href.replace(/^http/, "ws")));
  let message, blobs, timer, staleTimer, announcedAt;
  let transferMs = 0;
  const lose = () => {
    hangUp();
    update({ connected: false });
    // A socket cannot tell why it was refused. A request can, and brings up the form for the password.
    request("GET", "settings").catch(() => {});
    timer = setTimeout(redial, RETRY_MS);
  };
  const awaitNews = (graceMs = 0) => {
    [timer, staleTimer].forEach(clearTimeout);
    timer = setTimeout(lose, SILENCE_MS);
    staleTimer = setTimeout(() => update({ connected: false }), STALE_MS + graceMs);
  };
  const ask = () => socket.send(wanted().join(" "));
  hangUp = () => {
    [timer, staleTimer].forEach(clearTimeout);
    socket.onclose = socket.onmessage = null;
    socket.close();
    fetched.clear();
  };
  awaitNews();
  socket.onopen = ask;
  socket.onclose = lose;
  socket.onmessage = async ({ data }) => {
    if (typeof data === "string") [message, blobs, announcedAt] = [JSON.parse(data), [], performance.now()];
    else blobs.push(data);
    if (blobs.length < message.pictures.length) return awaitNews(2 * transferMs);
    if (blobs.length) transferMs = performance.now() - announcedAt;
    const bitmaps = await Promise.all(blobs.map((blob) => createImageBitmap(blob)));
    if (socket.readyState !== WebSocket.OPEN) return;
    update(store.connected ? { live: message } : { live: message, connected: true });
    show(message, Object.fromEntries(message.pictures.map((name, index) => [name, bitmaps[index]])));
    for (const name of Object.keys(DOCUMENTS)) refresh(name, message.versions);
    awaitNews();
    ask();
  };
}

async function refresh(name, versions) {
  // New settings can hide thumbnails and clips.
  const version = `${versions.settings} ${versions[name]}`;
  if (fetched.get(name) === version || fetching.has(name)) return;
  fetching.add(name);
  const answer = await request("GET", name).catch(() => null);
  fetching.delete(name);
  if (!answer) return;
  fetched.set(name, version);
  update({ [DOCUMENTS[name]]: { ...answer, received: performance.now() } });
}
