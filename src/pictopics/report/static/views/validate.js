// Checking a topic against a person's codes: the questions so far, a new sample, and the results.

import { intervalRows } from "#charts/charts";
import { here, link } from "#core/addresses";
import { el } from "#core/dom";
import { interval, LEVELS, model, source, titleOf } from "#core/model";
import { stay } from "#core/router";
import { busyWith, later, paged } from "#core/visit";
import { count, countOf, percent } from "#core/wording";
import { tile } from "#ui/cards";
import { section, soft, table, tellProblem, warning, worded } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";

const USUAL_SIZE = 150;
const MEASURES = new Map([
  ["auc", ["AUC", "The chance that an image coded yes scores above one coded no"]],
  ["precision", ["Precision", "Of the images that the model says yes to, the part that a coder does"]],
  ["recall", ["Recall", "Of the images that a coder says yes to, the part that the model does"]],
  ["kappa", ["Cohen's kappa", "Agreement beyond chance: 0 is none, and 1 is complete"]],
  ["agreement", ["Agreement", "The part of the images that they code alike"]],
  ["alpha", ["Krippendorff's alpha", "As kappa, for any number of coders"]],
]);

/** @param {number} value */
const sizeField = (value) =>
  el("input", { type: "number", "aria-label": "Images to code", min: 20, max: model.nImages, value, required: true });

/** @param {() => Draw} asked @returns {(event: Event) => void} */
const drawing = (asked) => (event) => {
  event.preventDefault();
  document.getElementById("toast").replaceChildren();
  busyWith(source.draw(asked()).then(({ id }) => location.assign(link(`code/${id}`)), tellProblem));
};

/** @param {Query} query */
function newSample(query) {
  const levels = LEVELS.filter((level) => level.all.length > 0);
  const kinds = [
    ...levels.map(({ key }) => [key, key]),
    ["tag", "a tag"],
    ...(levels[1] ? [["search", "a search in words"]] : []),
  ];
  const kind = kinds.some(([key]) => key === query.of) ? query.of : "topics";
  const level = levels.find(({ key }) => key === kind);
  const boxes = (level?.all ?? []).map(({ number }) =>
    el("input", { type: "checkbox", value: number, checked: String(number) === query.number }),
  );
  const text = el("input", { "aria-label": kind === "tag" ? "The tag" : "The words", required: true });
  const question = el("input.wide", { "aria-label": "Question", placeholder: "Is this a cartoon?", maxlength: 200 });
  const size = sizeField(Math.min(USUAL_SIZE, model.nImages));
  const onsubmit = drawing(() => ({
    kind,
    numbers: boxes.filter((box) => box.checked).map((box) => +box.value),
    text: text.value,
    question: question.value,
    size: +size.value,
  }));
  return el(
    "form.panel.narrow",
    { onsubmit },
    el(
      ".controls",
      {},
      menu("Check", kinds, kind, (of) => here({ of, number: null })),
      !level && text,
    ),
    level &&
      el(
        ".choices",
        { role: "group", "aria-label": `The ${kind} to check` },
        level.all.map((each, i) => el("label", {}, boxes[i], titleOf(each))),
      ),
    el(".controls", {}, el("label.wide", {}, "Question", question), el("label", {}, "Images", size)),
    el("button.primary", {}, "Draw the sample"),
  );
}

/** @param {Question[]} questions */
const questionTable = (questions) =>
  table(
    ["Question", "Coded", ""],
    questions.map(({ id, question, size, coders }) => [
      el("a", { href: link(`validate/${id}`) }, question),
      coders.map(([name, n]) => `${name}: ${count(n)} of ${count(size)}`).join("; ") || `0 of ${count(size)}`,
      el("a.button", { href: link(`code/${id}`) }, "Code"),
    ]),
  );

/** @param {Validation["agreement"]} rows */
const agreementTable = (rows) =>
  table(
    ["Measure", "Between", "Value", interval()],
    rows.map(({ measure, between, value, low, high }) => [
      el("div", {}, MEASURES.get(measure)[0], el(".soft", {}, MEASURES.get(measure)[1])),
      between,
      value == null ? "undefined" : el("b.figure", {}, value.toFixed(2)),
      value != null && el("span.figure", {}, `${low.toFixed(2)} to ${high.toFixed(2)}`),
    ]),
  );

/** @param {Validation} found @param {Query} query */
function correctedShares({ question, shares, notes }, query) {
  const rows = shares.map((row) => ({
    label: row.group,
    note: `(${count(row.n_codes)} coded)`,
    value: row.share,
    low: row.low,
    high: row.high,
    size: row.n_images,
    unclear: row.too_small,
    detail: [countOf(row.n_images, "image"), `The model alone: ${percent(row.uncorrected)}`],
    record: row,
  }));
  /** @type {HTMLInputElement} */
  const population = el("input", {
    type: "checkbox",
    checked: Boolean(query.population),
    onchange: () => stay(here({ population: population.checked ? 1 : null })),
  });
  const note = "A grey group has under ten codes.";
  const axis = `Images that a coder would say yes to, with a ${interval()}`;
  return section(
    "Corrected shares",
    `The share of images that a coder would say yes to. ${notes.at(-1)}`,
    el(
      ".controls",
      {},
      model.filters.length > 0 &&
        menu("By", [["", "nothing"], ...namesAsOptions(model.filters)], query.by, (by) => here({ by })),
      !model.survey.cluster && el("label", {}, population, "For the population behind these images"),
    ),
    el(".panel.narrow", {}, intervalRows(rows, percent, { title: question, axis, note, foot: note })),
  );
}

/** @param {Validation["differences"]} differences */
async function differingImages(differences) {
  const some = differences.slice(0, 480);
  const images = await source.images(some.map(({ row }) => row));
  /** @param {ImageEntry} image @param {number} i */
  const render = (image, i) => tile(image, null, `Model: ${some[i].model}. Coded ${some[i].code}`);
  return section(
    `Where model and coder differ (${count(differences.length)})`,
    "Look at these only when the coding is done, or the next codes will not be blind.",
    await paged("differences", images, el(".tiles"), render),
  );
}

/** @param {Question} asked @param {Query} query */
function results({ id, question, size }, query) {
  const larger = sizeField(Math.min(2 * size, model.nImages));
  const content = async () => {
    const by = model.filters.includes(query.by) ? query.by : null;
    const found = await source.validation({ sample: id, by, population: query.population });
    return found.problem
      ? warning(found.problem)
      : [
          found.notes.slice(0, -1).map((note) => soft(worded(note))),
          section("Agreement", "Weighted for how the sample was drawn.", agreementTable(found.agreement)),
          correctedShares(found, query),
          await differingImages(found.differences),
          section("For your methods", null, el("p.panel.prose", {}, found.methods)),
        ];
  };
  return [
    el("h1.plain", {}, question),
    el(
      ".controls",
      {},
      el("a.button", { href: link(`code/${id}`) }, "Code the sample"),
      el(
        "form.pair",
        { onsubmit: drawing(() => ({ question, size: +larger.value })) },
        larger,
        el("button", {}, "Enlarge the sample to this"),
      ),
      el("a", { href: link("validate") }, "All questions"),
    ),
    later(content),
  ];
}

/** @param {string} id @param {Query} query */
export async function validateView(id, query) {
  if (!source.live) return null;
  const questions = await source.questions();
  const asked = questions.find((each) => each.id === id);
  if (asked) return results(asked, query);
  return [
    el("h1", {}, "Validate"),
    soft(
      "Is a topic what you call it? Answer one question about a blind sample of images. You get the topic's agreement ",
      "with your answers, and shares of images that are corrected for its errors.",
    ),
    questions.length > 0 && section("Questions", null, questionTable(questions)),
    section("New sample", null, newSample(query)),
  ];
}
