// Coding a blind sample: one image at a time, with nothing that the model thinks of it.

import { here, link } from "#core/addresses";
import { el, refill } from "#core/dom";
import { model, source } from "#core/model";
import { show } from "#core/router";
import { busyWith } from "#core/visit";
import { count } from "#core/wording";
import { bar, button, keyHint, soft, tell } from "#ui/elements";
import { framedImage } from "#ui/pictures";

const ANSWERS = ["Yes", "No", "Unsure"];

// Codes are sent in order, so that fast keys lose none. A view waits for them.
/** @type {Promise<unknown>} */
export let codesSent = Promise.resolve();

/** The name is asked each time, since a second coder may use the same browser. @param {Question} asked */
function nameForm({ question, coders }) {
  const name = el("input", { "aria-label": "Your name", placeholder: "Your name", required: true, maxlength: 200 });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    location.replace(here({ coder: name.value.trim() }));
  };
  return [
    el("h1.plain", {}, question),
    soft("Who is coding? Each person's codes are kept apart, and hidden from the others here."),
    el("form.pair", { onsubmit }, name, el("button.primary", {}, "Start")),
    el(
      ".controls",
      {},
      coders.map(([coder]) => el("a.button", { href: here({ coder }) }, `Go on as ${coder}`)),
    ),
  ];
}

/** The file's name could give the answer away, so it is not shown. @param {number} row */
function picture(row) {
  const image = el("img", { src: source.largeUrl(row), alt: "The image to code" });
  const frame = el(".to-code", {}, image);
  const isThere = new Promise((resolve) => {
    image.onload = resolve;
    image.onerror = () => resolve(refill(frame, framedImage(row, null, 900)));
  });
  return { frame, isThere };
}

/** @param {string} id @param {Query} query */
export async function codeView(id, { coder }) {
  if (!source.live) return null;
  const asked = (await source.questions()).find((each) => each.id === id);
  if (!asked || !coder?.trim()) return asked && nameForm(asked);
  if (!model.nPictures) return [el("h1", {}, "This model has no pictures to code")];
  const { images } = await source.sheet(id, coder);
  const [stage, progress] = [el("div"), el(".progress", { "aria-live": "polite" })];
  const open = () => images.findIndex((image) => !image.code);
  let at = open() < 0 ? images.length : open();
  // An answer counts only for a picture that has been seen.
  let isSeen = false;
  /** @type {Map<number, ReturnType<typeof picture>>} */
  let loaded = new Map();

  /** @param {number} place */
  function goTo(place) {
    at = Math.min(Math.max(place, 0), images.length);
    const near = [at, at + 1].filter((n) => n < images.length);
    loaded = new Map(near.map((n) => [n, loaded.get(n) ?? picture(images[n].row)]));
    const [shown, nCoded] = [loaded.get(at), images.filter((image) => image.code).length];
    const end = el(
      ".to-code",
      {},
      el("p", {}, "That was the last image. ", el("a", { href: link(`validate/${id}`) }, "See the results.")),
    );
    isSeen = false;
    if (shown) busyWith(shown.isThere).then(() => (isSeen ||= shown === loaded.get(at)));
    refill(stage, shown?.frame ?? end);
    refill(
      progress,
      el(
        "span.soft",
        {},
        shown && `Image ${count(at + 1)}. `,
        `${count(nCoded)} of ${count(images.length)} coded by ${coder}`,
      ),
      bar(nCoded / images.length),
    );
    for (const [i, each] of buttons.entries()) {
      each.ariaPressed = String(images[at]?.code === ANSWERS[i].toLowerCase());
      each.disabled = !shown;
    }
  }

  /** @param {string} answer */
  function code(answer) {
    if (!isSeen) return;
    const image = images[at];
    image.code = answer;
    codesSent = busyWith(codesSent.then(() => source.code(id, coder, image.key, answer))).catch((error) => {
      tell(`A code was not saved. ${error.message}`, { problem: true });
      show();
    });
    goTo(at + 1 === images.length && open() >= 0 ? open() : at + 1);
  }

  const buttons = ANSWERS.map((answer) =>
    button(answer, () => code(answer.toLowerCase()), {
      "data-key": answer[0].toLowerCase(),
      // A key that is held down would answer for images that nobody saw.
      "data-once": true,
    }),
  );
  /** @param {string} rel @param {number} by @param {string} label */
  const step = (rel, by, label) => button(label, () => goTo(at + by), { rel });
  goTo(at);
  return el(
    ".coding",
    {},
    el("h1.plain", {}, asked.question),
    stage,
    el(".controls", {}, step("prev", -1, "← Back"), buttons, step("next", 1, "Skip →")),
    progress,
    el(
      "span.keys",
      {},
      ANSWERS.map((answer) => keyHint(answer[0], answer.toLowerCase())),
      keyHint("← →", "back and skip"),
      "Each code is saved at once.",
    ),
  );
}
