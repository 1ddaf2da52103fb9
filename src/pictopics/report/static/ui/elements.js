// The small elements that all views share.

import { el, refill } from "#core/dom";
import { percent } from "#core/wording";

/** @param {...Content} text */
export const soft = (...text) => el("p.soft", {}, text);

/** @param {string} text */
export const code = (text) => el("code", {}, text);

/** @param {number} fraction */
export const bar = (fraction) => el(".bar", {}, el("i", { style: `width:${percent(Math.min(fraction || 0, 1))}` }));

/** @param {Content} title @param {Content} hint @param {...Content} content */
export const section = (title, hint, ...content) => el("section", {}, el("h2", {}, title), hint && soft(hint), content);

/** @param {string} label @param {() => unknown} onclick @param {Attributes} [attributes] */
export const button = (label, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, label);

/** @param {string} key @param {string} meaning */
export const keyHint = (key, meaning) => el("span.hint", {}, el("kbd", {}, key), ` ${meaning}`);

// Python's messages name arguments in backticks. The page shows the command's flags for them.
const FLAGS = new Map([
  ["tags=False", "--no-tags"],
  ["date_format", "--date-format"],
  ["metadata", "--metadata"],
  ["images", "--images"],
  ["redraw", "pictopics report --images"],
  ["index", "pictopics index"],
  ["annotate", "pictopics annotate"],
  ["terms", "--terms"],
  ["keep=True", "--keep"],
  ["topics", "pictopics validate --topic"],
  ["motifs", "pictopics validate --motif"],
  ["name_topics", "pictopics name"],
  ["label_column", "--label-column"],
  ["predictions", "pictopics audit --predictions"],
  ["audit", "pictopics audit"],
  ["audit=True", "--audit"],
]);

/** @param {string} message */
export const worded = (message) =>
  message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? code(FLAGS.get(part) ?? part) : part));

/** @param {string} message */
export const warning = (message) => el("p.warning", {}, worded(message));

/** @param {string[] | null} headings @param {Content[][]} rows */
export function table(headings, rows) {
  return el(
    ".panel.scroll",
    {},
    el(
      "table",
      {},
      headings &&
        el(
          "tr",
          {},
          headings.map((heading) => el("th", { scope: "col" }, heading)),
        ),
      rows.map((cells) =>
        el(
          "tr",
          {},
          cells.map((cell) => el("td", {}, cell)),
        ),
      ),
    ),
  );
}

let toastTimer = 0;

/**
 * A brief message at the foot of the window. One about a problem stays until it is closed.
 * @param {string} message
 * @param {{ problem?: boolean, action?: Content }} [options]
 */
export function tell(message, { problem = false, action } = {}) {
  const toast = document.getElementById("toast");
  const close = () => toast.replaceChildren();
  refill(
    toast,
    el(
      problem ? ".problem" : "div",
      {},
      el("span", {}, worded(message)),
      action,
      button("×", close, { "aria-label": "Close this message" }),
    ),
  );
  clearTimeout(toastTimer);
  if (!problem) toastTimer = setTimeout(close, 8000);
}

/** @param {Error} error */
export const tellProblem = (error) => tell(error.message, { problem: error.cause !== "changed" });

/** @param {string} previous @param {string} next @param {string} [position] */
export const stepLinks = (previous, next, position) =>
  el(
    ".controls.steps",
    {},
    previous && el("a", { href: previous, rel: "prev" }, "← Previous"),
    position && el("span.soft", {}, position),
    next && el("a", { href: next, rel: "next" }, "Next →"),
  );
