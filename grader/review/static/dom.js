// Small DOM helpers. Strings become text nodes, so only HTML that the server rendered is ever parsed.

export const getElement = (id) => document.getElementById(id);

export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const createButton = (label, onclick, properties = {}) =>
  createElement("button", { type: "button", onclick, ...properties }, label);

/** Return the nodes for `text`, with each span between backticks as code. */
export const createProse = (text) =>
  text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? createElement("code", {}, piece) : piece));

export const formatNumber = (value) => String(Math.round(value * 1e4) / 1e4).replace("-", "−");

export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const formatNames = (names) =>
  names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");

/** Open a modal dialog, and resolve to the value of the button that closed it, or to "" for Escape. */
export function showDialog(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
