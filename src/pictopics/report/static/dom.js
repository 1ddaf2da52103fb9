// Building elements. Strings always become text nodes, so no user's text is ever parsed as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// el("a.card.wide", {href}, children...)
function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

const refill = (element, ...children) => {
  element.replaceChildren();
  return fill(element, null, children);
};

function downloadText(name, text, type = "text/plain") {
  el("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

const download = (name, value) => downloadText(name, JSON.stringify(value, null, 2), "application/json");

// Browsers may refuse storage to a local file; values then last only until the page is reloaded.
function remembered(key, fallback) {
  try { return JSON.parse(localStorage.getItem(key)) ?? fallback; } catch { return fallback; }
}

function remember(key, value) {
  try { localStorage.setItem(key, JSON.stringify(value)); } catch { /* See above. */ }
}
