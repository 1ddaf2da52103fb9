// The page of a topic, the page of a motif, and the list of motifs.

import { intervalRows } from "#charts/charts";
import { groupChart, regressionCharts, timeChart, timeSeries } from "#charts/shares";
import { filter, here, link, searchHref } from "#core/addresses";
import { el } from "#core/dom";
import {
  cardOf,
  collectionName,
  constants,
  filtered,
  hasRecurrence,
  interval,
  largestFirst,
  MOTIFS,
  model,
  motifs,
  numbered,
  shareIn,
  source,
  TOPICS,
  topicNumbered,
  topics,
} from "#core/model";
import { later, paged } from "#core/visit";
import { count, countOf, percent, wholePercent } from "#core/wording";
import { motifCard, partCards, tile } from "#ui/cards";
import { hiddenTopics, renameForm, topicActions } from "#ui/editing";
import { section, soft, stepLinks, table } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";
import { heatMap, wordCutout } from "#ui/pictures";
import {
  backgroundBadge,
  contextOf,
  hrefOf,
  linkTo,
  PLACES,
  sourceBadge,
  styledTitle,
  topicLabel,
  weakBadge,
} from "#ui/subjects";
import { levelHeading } from "#views/overview";
import { measured, measures, recurrenceNote } from "#views/quality";

// The workbench can chart any column on the page of groups, so a topic's page shows only the first few.
const CHARTS_ON_A_TOPIC = 8;

/** @param {string} number @param {Query} query */
export async function topicView(number, query) {
  const topic = topicNumbered(number);
  if (!topic) return missingTopic(number);
  const parts =
    topic.motifs.length > 0 &&
    section(
      "Made of these motifs",
      "A motif is one kind of thing. Each shows its part of this topic in the whole collection; small parts are left out.",
      partCards(MOTIFS, topic.motifs),
    );
  return [
    pageHeading(
      topic,
      !filtered &&
        `It is the main topic of ${countOf(topic.nMain, "image")} (${percent(topic.nMain / model.nImages)}). `,
      topic.parts.length > 1 && `Merged from topics ${topic.parts.join(", ")}. `,
    ),
    recurrenceNote(topic),
    pageControls(topic, topicActions(topic)),
    await memberSections(topic, "If these are not all of one theme, the topic mixes several themes."),
    typicalWords(topic, query.text),
    parts,
    wordSection(topic),
    el(
      ".columns",
      {},
      rankedSection("Tags", "The chance of each tag, given this topic.", topic.tags, searchLink, percent),
      labelSection(topic),
      relatedTopics(topic),
      topicCharts(topic),
      topicQuality(topic),
    ),
  ];
}

/** @param {string} number */
function missingTopic(number) {
  const owner = topics.find((topic) => topic.parts.map(String).includes(number));
  if (owner) return [el("h1", {}, `Topic ${number} was merged`), soft("It is now part of ", linkTo(owner), ".")];
  return model.hidden.some((each) => String(each.number) === number)
    ? [el("h1", {}, `Topic ${number} is hidden`), hiddenTopics()]
    : null;
}

/** @param {Subject} topic @param {string} chosen */
function typicalWords(topic, chosen) {
  const columns = model.textColumns;
  const column = columns.includes(chosen) ? chosen : columns[0];
  /** @param {TypicalWord} typical */
  const chip = ([word, n, share, elsewhere]) =>
    el(
      "a.chip",
      {
        href: link("images", {
          q: `"${word}"`,
          in: "catalogue",
          column,
          topic: topic.number,
          min: constants.memberShare,
        }),
        title: `In ${wholePercent(share)} of this topic's images, and ${wholePercent(elsewhere)} of the others`,
      },
      `${word} `,
      el("span.soft", {}, count(n)),
    );
  const words = async () => {
    const found = (await source.typicalWords(column))[topic.column];
    return found.length ? el(".chips.large", {}, found.map(chip)) : soft(`No word of “${column}” stands out here.`);
  };
  return (
    column &&
    section(
      "Typical words",
      `Words that this topic's images have more often than chance allows, in the whole collection.`,
      el(
        ".controls",
        {},
        menu("From the column", namesAsOptions(columns), column, (text) => here({ text })),
        later(words),
      ),
    )
  );
}

/** @param {Subject} topic */
const relatedTopics = (topic) =>
  later(async () => {
    const { alike, together } = await source.part("relations");
    /** @param {string} title @param {string} hint @param {Scored<number>[]} pairs */
    const related = (title, hint, pairs) =>
      rankedSection(
        title,
        hint,
        pairs[topic.column],
        (k) => topicLabel(topics[k]),
        (v) => v.toFixed(2),
        "the topic",
      );
    return [
      related("Looks like", "Cosine between the topics' mean features.", alike),
      related("Appears with", "Correlation between the topics' shares.", together),
    ];
  }, "");

/** @param {Subject} topic */
function topicCharts(topic) {
  /**
   * @param {ChartKind} kind
   * @param {string[]} columns
   * @param {string} title
   * @param {string | null} hint
   * @param {(chart: Chart, topic: Subject) => Content} draw
   */
  const chartSection = (kind, columns, title, hint, draw) =>
    later(async () => {
      const chart = await (kind === "time" ? timeSeries(columns[0]) : source.chart(kind, columns, filter()));
      return (
        !chart.problem &&
        section(title, hint ?? `Mean share, with its ${interval()}.`, el(".panel", {}, draw(chart, topic)))
      );
    }, "");
  const { groups, time, regression } = model.charts;
  return [
    groups.slice(0, CHARTS_ON_A_TOPIC).map((name) => chartSection("groups", [name], `By ${name}`, null, groupChart)),
    time.map((name) => chartSection("time", [name], `Over ${name}`, null, timeChart)),
    regression.length > 0 &&
      chartSection(
        "regression",
        model.covariates,
        "Regression",
        "Change in share, in percentage points. Grey terms could be chance.",
        regressionCharts,
      ),
  ];
}

/** @param {Subject} topic */
const topicQuality = (topic) =>
  later(async () => {
    const figures = (await source.part("quality")).byTopic[topic.column];
    const where = (await source.part("places"))[topic.column];
    return section(
      "Quality",
      el("a", { href: link("quality") }, "What these mean."),
      table(null, [
        ...(hasRecurrence() ? [["Recurrence", measured(topic.recurrence)]] : []),
        ...Object.entries(figures).map(([key, value]) => [measures()[key][0], measured(value)]),
        ...(where.place === "unknown" ? [] : [[`Place: ${PLACES[where.place]}`, heatMap(where)]]),
      ]),
    );
  }, "");

export async function motifsView() {
  const ranked = filtered ? largestFirst(MOTIFS) : motifs;
  return motifs.length === 0
    ? null
    : [
        levelHeading(MOTIFS, ranked),
        soft(
          "A motif is one kind of thing, such as grass or title lettering: a group of visual words that look alike. ",
          "Topics are made of motifs that appear together. The largest come first.",
        ),
        await paged("motifs", ranked, el(".cards.small"), motifCard, { size: 150, endless: true }),
      ];
}

/** @param {string} number */
export async function motifView(number) {
  const motif = numbered(MOTIFS, number);
  if (!motif) return null;
  return [
    pageHeading(motif),
    pageControls(motif),
    await memberSections(motif, "If the highlighted parts are not all of one kind, the motif mixes several things."),
    motif.topics.length > 0
      ? section(
          "Topics that use it",
          "How much of this motif each topic takes in the whole collection. Small parts are left out.",
          partCards(TOPICS, motif.topics),
        )
      : section("Topics that use it", `No ${model.hidden.length ? "visible " : ""}topic takes much of this motif.`),
    wordSection(motif),
    el(
      ".columns",
      {},
      rankedSection(
        "Tags",
        "A tag scores high if it is common in this motif's images and rarer in others.",
        motif.tags,
        searchLink,
        (score) => score.toFixed(2),
      ),
      labelSection(motif),
    ),
  ];
}

// ---- What the two pages share

/** @param {Subject} subject @param {...Content} facts */
function pageHeading(subject, ...facts) {
  const { share, nImages } = cardOf(subject);
  const { all, noun } = subject.level;
  /** @param {number} by */
  const step = (by) => hrefOf(all.at((subject.column + by) % all.length));
  return [
    el(
      ".top",
      {},
      el(
        "h1",
        {},
        styledTitle(subject),
        " ",
        sourceBadge(subject),
        " ",
        backgroundBadge(subject),
        " ",
        weakBadge(subject),
      ),
      stepLinks(step(-1), step(1)),
    ),
    contextOf(subject),
    soft(
      share != null && `This ${noun} is ${percent(share)} of ${collectionName()}. `,
      `Its share is ${percent(constants.heldShare, 0)} or more in ${countOf(nImages, "image")}. `,
      facts,
    ),
  ];
}

/** @param {Subject} subject @param {...Content} actions */
function pageControls(subject, ...actions) {
  const { nImages } = cardOf(subject);
  const list = { [subject.level.noun]: subject.number, min: nImages ? null : constants.smallestShare };
  const label =
    nImages > 1 && model.nListed === model.nImages ? `See all ${countOf(nImages, "image")}` : "See its images";
  return el(
    ".controls",
    {},
    el("a.button.primary", { href: link("images", list) }, label),
    renameForm(subject),
    actions,
    source.live &&
      el("a.button", { href: link("validate", { of: subject.level.key, number: subject.number }) }, "Validate…"),
  );
}

/** @param {Subject} subject @param {string} title @param {string} hint @param {number[]} rows */
async function imageSection(subject, title, hint, rows) {
  const images = await source.images(rows);
  return (
    rows.length > 0 &&
    section(
      title,
      hint,
      el(
        ".tiles.even",
        {},
        images.map((image) => tile(image, subject, wholePercent(shareIn(image, subject)))),
      ),
    )
  );
}

/** @param {Subject} subject @param {string} advice */
async function memberSections(subject, advice) {
  const { exemplars, members, fair } = cardOf(subject);
  const { noun } = subject.level;
  const somePictured = (filtered || subject.level === MOTIFS) && model.nPictures > 0 && model.nPictures < model.nImages;
  return Promise.all([
    imageSection(
      subject,
      "Exemplars",
      `The images with most of this ${noun}${somePictured ? ", of those with a picture here" : ""}.`,
      exemplars,
    ),
    fair
      ? imageSection(subject, "Random members", `A fairer sample. ${advice}`, members)
      : imageSection(
          subject,
          "Other members",
          "Drawn at random, but only from the images with a picture here, so this is not a fair sample.",
          members,
        ),
  ]);
}

/** @param {Subject} subject */
const wordSection = (subject) =>
  later(async () => {
    const words = (await source.part("words"))[subject.level.key][subject.column];
    const rows = model.nPictures ? words.flatMap((word) => word.samples.map(([row]) => row)) : [];
    const shown = new Set((await source.images(rows, filter())).map((image) => image.row));
    return section(
      "Visual words",
      `A word is a kind of segment. These are the ${subject.level.noun}'s most common.`,
      el(
        ".words",
        {},
        words.map(({ word, p, samples }) =>
          el(
            "div",
            {},
            el(
              ".cutouts",
              {},
              samples.map(([row, segment]) => shown.has(row) && wordCutout(row, segment, word)),
            ),
            el("span.soft", {}, `word ${word} · ${percent(p)}`),
          ),
        ),
      ),
    );
  });

/**
 * @template Key
 * @param {string} title
 * @param {string} hint
 * @param {Scored<Key>} pairs
 * @param {(key: Key) => { label: string, href: string }} linkOf
 * @param {Format} format
 * @param {string} [opens]
 */
function rankedSection(title, hint, pairs, linkOf, format, opens = "a search for it") {
  return (
    pairs.length > 0 &&
    section(
      title,
      hint,
      el(
        ".panel",
        {},
        intervalRows(
          pairs.map(([key, value]) => ({ ...linkOf(key), value })),
          format,
          { axis: hint, opens },
        ),
      ),
    )
  );
}

/** @param {string} text */
const searchLink = (text) => ({ label: text, href: searchHref(text) });

/** @param {Subject} subject */
const labelSection = (subject) =>
  rankedSection(
    "Labels",
    `How much of this ${subject.level.noun} each class holds.`,
    subject.labels,
    searchLink,
    percent,
  );
