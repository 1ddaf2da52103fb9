// Sending verdicts on tags, taking them back, and noticing those of other tabs.

import { model, source } from "#core/model";
import { show, shownModel } from "#core/router";
import { busyWith } from "#core/visit";
import { countOf } from "#core/wording";
import { tell } from "#ui/elements";

// The page shows a verdict at once, and sends the verdicts in order, so that fast keys lose none.
/** @type {Promise<unknown>} */
export let reviewsSent = Promise.resolve();

// How many reviews of the model's log the page shows, its own included.
let nShown = 0;
export function noteReviewsShown() {
  nShown = model.nLogged;
}

/** @param {Model} latest */
export const hasUnseenReviews = (latest) => latest.nLogged > nShown;

/** @typedef {{ images: Identity[], tag: string, revision: string, sending: Promise<Reviewed> }} Review */

// This tab's reviews, each with the revision of the topics at its time.
/** @type {Review[]} */
const steps = [];
export const reviewEvents = new EventTarget();
const announce = () => reviewEvents.dispatchEvent(new Event("change"));

/** @param {string} tag @param {() => Promise<Reviewed>} send */
function inTurn(tag, send) {
  const sending = reviewsSent.then(send);
  reviewsSent = sending.catch((error) => {
    tell(`Your change to the tag “${tag}” was not saved. ${error.message}`, { problem: true });
    show();
  });
  return busyWith(sending);
}

/** @param {Identity[]} images @param {string} tag @param {Verdict} verdict */
async function send(images, tag, verdict) {
  const saved = await source.review(images, tag, verdict);
  nShown += 1;
  return saved;
}

/** @param {Identity[]} images @param {string} tag @param {Verdict} verdict */
export function sendReview(images, tag, verdict) {
  const step = { images, tag, revision: shownModel.revision, sending: inTurn(tag, () => send(images, tag, verdict)) };
  steps.push(step);
  announce();
  step.sending.catch(() => {
    if (steps.includes(step)) steps.splice(steps.indexOf(step), 1);
  });
  return step.sending;
}

/** This tab's last review in words, unless the topics have been edited since. */
export function lastReview() {
  const step = steps.at(-1);
  return (
    step?.revision === shownModel?.revision &&
    step &&
    `the change to “${step.tag}” on ${step.images.length === 1 ? step.images[0].id : countOf(step.images.length, "image")}`
  );
}

/** Give each image of the last review the verdict that it had before. */
export function takeBackReview() {
  const { images, tag, sending } = steps.pop();
  announce();
  return inTurn(tag, async () => {
    const saved = await sending;
    for (const verdict of new Set(saved.before))
      await send(
        images.filter((_, i) => saved.before[i] === verdict),
        tag,
        verdict,
      );
    return saved;
  });
}
