// Building the page. Text only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children.filter(Boolean));
  return node;
}

export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export const button = (text, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, text);

export const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

const drawn = new WeakMap();

// Rebuilding what has not changed would lose the focus, and a click that is under way.
export function redraw(parent, data, build) {
  const key = JSON.stringify(data);
  if (drawn.get(parent) !== key) parent.replaceChildren(...build(data));
  drawn.set(parent, key);
}

// As `redraw`, for each item of a list, so that the pictures of the others are not fetched again.
export function redrawEach(parent, items, build) {
  const old = new Map([...parent.children].map((node) => [drawn.get(node), node]));
  const nodes = items.map((item) => {
    const key = JSON.stringify(item);
    const node = old.get(key) ?? build(item);
    drawn.set(node, key);
    old.delete(key);
    return node;
  });
  for (const node of old.values()) node.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}
