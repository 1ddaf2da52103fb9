// Reviewing tags in the workbench: image by image, tag by tag, or for a selection.

import { filter, link, searchHref } from "#core/addresses";
import { download, el, fill, refill } from "#core/dom";
import { constants, source } from "#core/model";
import { keepingFocus } from "#core/router";
import { busyWith } from "#core/visit";
import { count, countOf, wholePercent } from "#core/wording";
import { button, code, keyHint, section, soft, tell, tellProblem, worded } from "#ui/elements";
import { reviewsSent, sendReview, takeBackReview } from "#ui/reviews";

let nForms = 0;
const savedMark = () => el("span.soft.saved", { "aria-live": "polite" });

/** @param {HTMLElement} mark @param {Promise<unknown>} sending */
function markSaving(mark, sending) {
  mark.textContent = "Saving…";
  sending.then(
    () => {
      mark.textContent = "Saved";
    },
    () => {
      mark.textContent = "Not saved";
    },
  );
}

/**
 * `add(tag)` gives a promise. A tag that it fails to save comes back into the form.
 * @param {string} label
 * @param {(tag: string) => Promise<unknown>} add
 * @param {Attributes} [attributes]
 */
export function tagForm(label, add, attributes) {
  const known = el("datalist", { id: `known-tags-${nForms++}` });
  const input = el("input", {
    "aria-label": label,
    placeholder: "Add a tag",
    maxlength: constants.longestName,
    list: known.id,
    autocomplete: "off",
    ...attributes,
    onfocus: () =>
      source.tagNames().then(
        (names) =>
          refill(
            known,
            names.map((value) => el("option", { value })),
          ),
        () => {
          /* One can type without them. */
        },
      ),
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    /**
     * As in a catalogue, a semicolon separates headings and a comma does not.
     * @param {string} tag
     */
    const putBack = (tag) => {
      input.value = [input.value, tag].filter(Boolean).join("; ");
    };
    for (const tag of input.value
      .split(/[;|]/)
      .map((tag) => tag.trim())
      .filter(Boolean))
      add(tag).catch(() => putBack(tag));
    input.value = "";
  };
  return el("form.pair", { onsubmit }, input, known, el("button", {}, "Add"));
}

/** @param {Identity[]} images @param {string} tag */
export const tagImages = (images, tag) =>
  sendReview(images, tag, "added").then(() => tell(`Added “${tag}” to ${countOf(images.length, "image")}. Saved.`));

/** @typedef {{ tag: string, kind: string, p?: number, verdict?: Verdict }} TagItem */

/**
 * One image's tags. A and R decide the first suggestion that has no verdict yet.
 * @param {ImageEntry} image
 */
export function tagPanel(image) {
  /** @type {TagItem[]} */
  const items = [
    ...image.tags.map((tag) => ({ tag, kind: "given" })),
    ...image.suggested.map(([tag, p]) => ({ tag, p, kind: "suggested" })),
  ];
  /** @param {string} tag */
  const itemFor = (tag) =>
    items.find((item) => item.tag.toLowerCase() === tag.toLowerCase()) ?? items[items.push({ tag, kind: "own" }) - 1];
  for (const [tag, verdict] of image.reviews) itemFor(tag).verdict = verdict;
  const list = el("div");
  const mark = savedMark();
  /** @type {[TagItem, Verdict][]} */
  const decided = [];

  /** @param {TagItem} item @param {Verdict} verdict @param {Promise<unknown>} sending */
  function showVerdict(item, verdict, sending) {
    item.verdict = verdict;
    markSaving(mark, sending);
    keepingFocus(draw);
    return sending;
  }

  /** @param {TagItem} item @param {Verdict} verdict */
  function decide(item, verdict) {
    decided.push([item, item.verdict ?? null]);
    return showVerdict(item, verdict, sendReview([image], item.tag, verdict));
  }

  /** @param {TagItem} item @param {Verdict} verdict @param {string} label @param {string | false} key */
  const toggle = (item, verdict, label, key) =>
    button(label, () => decide(item, item.verdict === verdict ? null : verdict), {
      "aria-label": `${label} ${item.tag}`,
      "aria-pressed": String(item.verdict === verdict),
      "data-key": key,
      class: verdict,
    });
  /** @param {TagItem} item */
  const chip = (item) => {
    const isOff = item.verdict === "rejected";
    const removed = item.kind === "own" ? null : "rejected";
    return el(
      `span.chip.${isOff ? "rejected" : item.kind}`,
      {},
      el("a", { href: searchHref(item.tag) }, item.tag),
      button(isOff ? "↺" : "×", () => decide(item, isOff ? null : removed), {
        "aria-label": `${isOff ? "Restore" : "Remove"} ${item.tag}`,
      }),
    );
  };

  function draw() {
    const suggestions = items.filter((item) => item.kind === "suggested");
    const next = suggestions.find((item) => !item.verdict);
    refill(
      list,
      el(
        ".chips",
        {},
        items.filter((item) => item.kind === "given" || (item.kind === "own" && item.verdict)).map(chip),
      ),
      suggestions.map((item) =>
        el(
          `.suggestion.${item.verdict ?? (item === next ? "next" : "open")}`,
          {},
          el("span", {}, el("b", {}, item.tag), el("span.soft", {}, ` suggested, ${wholePercent(item.p)}`)),
          toggle(item, "accepted", "Accept", item === next && "a"),
          toggle(item, "rejected", "Reject", item === next && "r"),
        ),
      ),
    );
  }

  /** @param {string} tag */
  const add = (tag) => {
    const item = itemFor(tag);
    return decide(item, item.kind === "given" ? null : item.kind === "own" ? "added" : "accepted");
  };
  draw();
  return section(
    ["Tags ", mark],
    null,
    list,
    el(
      ".controls",
      {},
      tagForm("New tag", add, { "data-key": "t" }),
      el(
        "span.keys",
        {},
        image.suggested.length > 0 && [keyHint("A", "accept"), keyHint("R", "reject")],
        keyHint("T", "type"),
        keyHint("Esc", "stop typing"),
        keyHint("U", "take back"),
      ),
      button("Take back", () => decided.length && showVerdict(...decided.pop(), takeBackReview()), {
        hidden: true,
        "data-key": "u",
      }),
    ),
  );
}

/**
 * Under each tile of one tag's review. A key decides the tile that has the focus, and moves on.
 * @param {ImageEntry} image
 * @param {string} tag
 */
export function verdictButtons(image, tag) {
  const row = el(".verdicts");
  const yes = image.p == null ? "added" : "accepted";
  /** @param {Verdict} verdict */
  const decide = (verdict) => () => {
    const hadFocus = row.contains(document.activeElement);
    image.verdict = image.verdict === verdict && hadFocus ? null : verdict;
    sendReview([image], tag, image.verdict).catch(() => {});
    draw();
    if (!hadFocus) (row.parentElement.nextElementSibling ?? row.parentElement).querySelector("a").focus();
  };
  const accept = button("Accept", decide(yes), {
    "aria-label": `Accept ${image.id}`,
    "data-key": "a",
    class: "accepted",
  });
  const reject = button("Reject", decide("rejected"), {
    "aria-label": `Reject ${image.id}`,
    "data-key": "r",
    class: "rejected",
  });
  function draw() {
    row.dataset.verdict = image.verdict ?? "";
    accept.setAttribute("aria-pressed", String(image.verdict != null && image.verdict !== "rejected"));
    reject.setAttribute("aria-pressed", String(image.verdict === "rejected"));
  }
  draw();
  return fill(row, null, [image.p != null && el("span.soft", {}, wholePercent(image.p)), accept, reject]);
}

export const gridKeys = () =>
  soft(
    "The surest suggestions come first, and each verdict is saved at once. ",
    el("span.keys", {}, keyHint("A", "accept"), keyHint("R", "reject"), keyHint("← →", "move")),
  );

const downloadCatalogue = () =>
  busyWith(
    reviewsSent.then(source.catalogue).then((table) => download("catalogue.csv", table, "text/csv"), tellProblem),
  );

export async function tagsView() {
  if (!source.live) return null;
  const { tags, nOpen, next, nReviews, whyNone } = await source.tags(filter());
  /** @param {number} n */
  const figure = (n) => el("span.figure", {}, n ? count(n) : "");
  /** @param {TagCounts} counts */
  const row = ({ tag, open, accepted, rejected }) =>
    el(
      "tr",
      {},
      [el("a", { href: link("images", { tag }) }, tag), figure(open), figure(accepted), figure(rejected)].map((cell) =>
        el("td", {}, cell),
      ),
    );
  const head = el(
    "tr",
    {},
    ["Tag", "To review", "Accepted or added", "Rejected"].map((heading) => el("th", { scope: "col" }, heading)),
  );
  return [
    el("h1", {}, "Tags"),
    soft(
      nOpen > 0
        ? `${countOf(nOpen, "suggested tag")} ${nOpen === 1 ? "awaits" : "await"} review. Go through them image by image, or open a tag to see all its images together. `
        : [worded(whyNone || "No suggested tag awaits review among these images."), " "],
      "To add your own, open an image, or search for some and tick them.",
    ),
    el(
      ".controls",
      {},
      next &&
        el(
          "a.button.primary",
          { href: link(`image/${next.row}`, { of: "nothing", from: "review=1", at: next.at }) },
          "Review image by image",
        ),
      button("Download the catalogue", downloadCatalogue),
      el(
        "span.soft",
        {},
        `It has every image${nReviews ? `, with ${countOf(nReviews, "correction")}` : ""}. `,
        code("pictopics fit --metadata catalogue.csv"),
        " learns from it.",
      ),
    ),
    tags.length > 0 && el(".panel.narrow", {}, el("table", {}, head, tags.map(row))),
  ];
}
