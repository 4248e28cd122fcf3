// Events, clips or tuning.

import { $ } from "./dom.js";

function choose(name) {
  for (const input of $("tabs").querySelectorAll("input")) {
    input.checked = input.value === name;
    $(input.value).hidden = !input.checked;
  }
}

export function showTab(name) {
  choose(name);
  $("details").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

$("tabs").onchange = ({ target }) => choose(target.value);
