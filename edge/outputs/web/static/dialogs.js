// Questions and short messages.

import { $, button, element } from "./dom.js";
import { capital } from "./words.js";

let toastTimer;

export function toast(text, { bad = false, action } = {}) {
  const node = $("toast");
  const hide = () => (node.hidden = true);
  node.replaceChildren(element("span", {}, text));
  if (action) node.append(button(action.label, () => hide() && action.run()));
  Object.assign(node, { hidden: false, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hide, bad || action ? 8000 : 3000);
}

export function openDialog(title, ...content) {
  const form = element("form", { method: "dialog" }, element("h2", {}, title), ...content);
  const dialog = element("dialog", { ariaLabel: title }, form);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Stays open, showing the error, for as long as `submit` fails. Resolves to whether it succeeded.
export function ask({ title, content, verb, submit }) {
  const problem = element("p", { className: "danger", role: "alert" });
  const accept = element("button", { className: "primary" }, verb);
  const actions = element("div", { className: "actions" }, button("Cancel", () => dialog.close()), accept);
  const dialog = openDialog(title, ...content, problem, actions);
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    accept.disabled = true;
    try {
      await submit();
      dialog.close("done");
    } catch (error) {
      problem.textContent = error.message;
      accept.disabled = false;
    }
  };
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "done")));
}

export const confirmThat = (verb, what, consequence, submit) =>
  ask({ title: `${capital(what)}?`, content: [element("p", {}, consequence)], verb, submit });
