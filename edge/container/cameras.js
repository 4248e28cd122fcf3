// Signs out of every camera.

document.querySelector("button")?.addEventListener("click", async () => {
  await fetch("api/session", { method: "DELETE" });
  location.reload();
});
