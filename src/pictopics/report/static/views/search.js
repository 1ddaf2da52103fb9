// Lists of images: all of them, or those of a topic, a motif, a search, a tag or a likeness.

import { filter, here, link, picked, searchParams } from "#core/addresses";
import { el } from "#core/dom";
import { scorer, searchable } from "#core/matching";
import {
  constants,
  filtered,
  isSample,
  LEVELS,
  largestFirst,
  MOTIFS,
  matchOf,
  model,
  motifs,
  numbered,
  shareIn,
  source,
  subjectsIn,
  TOPICS,
  titleOf,
  topicNumbered,
  topics,
} from "#core/model";
import { show } from "#core/router";
import { growingList, later, PAGE, paged } from "#core/visit";
import { count, countOf, percent, wholePercent } from "#core/wording";
import { smallCard, tile } from "#ui/cards";
import { button, code, section, soft, tellProblem, warning, worded } from "#ui/elements";
import { jobPanel } from "#ui/jobs";
import { menu, namesAsOptions } from "#ui/menus";
import { downloadFileList, imageSelection } from "#ui/selection";
import { linkTo, styledTitle } from "#ui/subjects";
import { gridKeys, tagForm, tagImages, verdictButtons } from "#views/tags";

const leastShares = () => [constants.smallestShare, constants.heldShare, 0.1, 0.25, 0.5];
const SEARCHES = new Map([
  ["catalogue", "In the catalogue"],
  ["suggested", "In the suggested tags"],
  ["pictures", "In the pictures"],
  ["tags", "In the pictures, by tags"],
  ["text", "In the pictures, by text"],
]);

/**
 * The part of an address that defines a list, without anything that the model does not have.
 * @param {Query} query
 */
export function listQuery(query) {
  const like =
    source.live && /^\d+$/.test(query.like ?? "") && +query.like < model.nImages && motifs.length > 0
      ? query.like
      : null;
  const words =
    like && /^\d+(,\d+)*$/.test(query.words ?? "") && query.words.split(",").every((word) => +word < model.nWords);
  const kinds = [...source.searchesIn, ...(source.live ? ["tags", "text"] : [])];
  const q = query.q?.trim().slice(0, 1000);
  const list = picked(
    {
      q,
      in: q && kinds.includes(query.in) ? query.in : null,
      column: q && query.in === "catalogue" && model.columns.includes(query.column) ? query.column : null,
      topic: topicNumbered(query.topic)?.number,
      motif: numbered(MOTIFS, query.motif)?.number,
      min: leastShares().includes(+query.min) ? query.min : null,
      like,
      words: words ? query.words : null,
      tag: source.live ? query.tag : null,
      nearest: source.live && q && query.nearest ? 1 : null,
      review: source.live && query.review ? 1 : null,
    },
    (_, value) => value != null && value !== "",
  );
  return Object.fromEntries(searchParams(list));
}

/** @param {Query} list */
function listTitle(list) {
  const [subject] = subjectsIn(list);
  if (list.like) return list.words ? "Images with a region like this" : "Images like this one";
  if (list.q) return `Results for “${list.q}”`;
  if (list.tag) return `Review “${list.tag}”`;
  if (list.review) return "Images with suggested tags";
  return subject ? ["Images of ", linkTo(subject)] : "Images";
}

/** @param {Query} list */
function listControls(list) {
  /** @param {Level} level @param {string} label */
  const levelMenu = (level, label) =>
    level.all.length > 0 &&
    menu(label, [["", "any"], ...level.all.map((each) => [each.number, titleOf(each)])], list[level.noun], (number) =>
      here({ [level.noun]: number }),
    );
  const kinds = source.live
    ? [
        "catalogue",
        ...(model.suggestsTags ? ["suggested"] : []),
        ...(model.hasTags ? ["tags"] : []),
        ...(motifs.length ? ["text"] : []),
      ]
    : source.searchesIn;
  return el(
    ".controls",
    {},
    list.q &&
      kinds.length > 1 &&
      menu(
        "Search",
        [["", "everywhere"], ...kinds.map((kind) => [kind, SEARCHES.get(kind).toLowerCase()])],
        list.in,
        (kind) => here({ in: kind, column: null }),
      ),
    list.q &&
      model.columns.length > 0 &&
      (list.in ?? "catalogue") === "catalogue" &&
      menu("Column", [["", "any"], ...namesAsOptions(model.columns)], list.column, (column) =>
        here({ in: "catalogue", column }),
      ),
    levelMenu(TOPICS, "Topic"),
    levelMenu(MOTIFS, "Motif"),
    subjectsIn(list).length > 0 &&
      menu(
        "Share",
        leastShares().map((share) => [share, `${percent(share, 0)} or more`]),
        list.min ?? constants.heldShare,
        (min) => here({ min }),
      ),
  );
}

/**
 * The topics and motifs whose names, tags or labels have the words. Those with them in their names come first.
 * @param {Query} list
 */
function namedSubjects(list) {
  const score = scorer(list.q);
  /** @param {...string} texts */
  const has = (...texts) => score(searchable(texts)) > 0;
  const found = LEVELS.flatMap(largestFirst).filter((each) =>
    has(titleOf(each), ...[...(each.context ?? []), ...each.tags.slice(0, 5), ...each.labels].map(([text]) => text)),
  );
  found.sort((a, b) => +has(titleOf(b)) - +has(titleOf(a)));
  /** @param {Subject} each */
  const card = (each) => smallCard(each, el("span.badge", {}, each.level.noun));
  return (
    found.length > 0 &&
    paged("named", found, el(".cards.small"), card, { size: 12, first: innerWidth < 700 ? 1 : 4 }).then((cards) =>
      section("Topics and motifs", null, cards),
    )
  );
}

/** @param {Query} list @param {SearchPage} page */
function listSummary(list, page) {
  const { total, nPictured = total, by, indexed } = page;
  if (list.like) return `${countOf(total, "image")}, the most alike first. `;
  if (by && total === 0) return el("b", {}, `No image ${indexed === false ? "was found that matches" : "matches"}. `);
  if (by) {
    return [
      el(
        "b",
        {},
        `${indexed === false ? "At least " : ""}${countOf(total, "image")} ${total === 1 ? "matches" : "match"}. `,
      ),
      by === "tags" && [
        "They have these tags, or probably deserve them. ",
        motifs.length > 0 && el("a", { href: here({ in: "text" }) }, "Search by text instead."),
      ],
    ];
  }
  const isAll = Object.keys(list).length === 0 && !filtered;
  return [
    countOf(total, "image"),
    isSample() && " in this report's sample",
    !isAll && (total === 1 ? " matches" : " match"),
    model.nPictures > 0 &&
      nPictured < total &&
      `; ${count(nPictured)} ${nPictured === 1 ? "has" : "have"} a picture here`,
    ". ",
  ];
}

/** @param {ImageEntry} image @param {Query} list @param {Subject | undefined} subject */
function tileCaption(image, list, subject) {
  if (list.in === "suggested" || list.review) {
    return image.suggested.map(([tag, p], i) => `${i ? "" : "suggested: "}${tag} ${wholePercent(p)}`).join(", ");
  }
  if (subject) return wholePercent(shareIn(image, subject));
  return !(list.tag || list.q || list.like) && styledTitle(topics[image.topics[0][0]]);
}

/**
 * @param {Query} list
 * @param {ReturnType<typeof imageSelection>} chosen
 * @param {ListOptions & { isOptional?: boolean }} options
 * @returns {Promise<Content>}
 */
async function imageList(list, chosen, options) {
  const query = { ...list, ...filter() };
  const [subject] = subjectsIn(list);
  const from = String(new URLSearchParams(list));
  const page = await source.search(query, 0, options.first ?? PAGE);
  if (page.problem) return soft(worded(page.problem));
  if ((options.isOptional || list.nearest) && page.total === 0) return null;
  /** @param {number} start @param {number} n */
  const pageOf = async (start, n) => {
    const { total, images } = start === 0 && n <= (options.first ?? PAGE) ? page : await source.search(query, start, n);
    return { total, items: images };
  };
  /** @param {ImageEntry} image @param {number} at */
  const cell = (image, at) =>
    el(
      ".cell",
      {},
      tile(image, image.lit?.length ? matchOf(image.lit) : subject, tileCaption(image, list, subject), { from, at }),
      chosen.tickBox(image.key ?? image.row, image, image.id),
      list.tag && verdictButtons(image, list.tag),
    );
  const key = `${list.in ?? "images"}${list.nearest ? " nearest" : ""}`;
  const hasNearest = page.by && !list.nearest;
  const tiles = await growingList(key, pageOf, el(".tiles"), cell, {
    ...options,
    endless: options.endless && !hasNearest,
  });
  if (list.nearest)
    return el(".nearest", {}, el("h3", {}, "Nearest"), soft("These do not clearly match, but come closest."), tiles);
  return [
    el(".top", {}, soft(listSummary(list, page), !list.q && samplingNote()), page.total > 0 && listActions(list)),
    page.indexed === false && (await indexOffer()),
    tiles,
    hasNearest && (await imageList({ ...list, nearest: "1" }, chosen, options)),
  ];
}

/** What can be done with a whole list. @param {Query} list */
function listActions(list) {
  const query = { ...list, ...filter() };
  /** @param {string} tag */
  const tagAll = async (tag) =>
    tagImages(await source.identify((await source.rows({ ...query, unless_rejected: tag })).rows), tag);
  return el(
    ".controls",
    {},
    source.live &&
      list.q &&
      tagForm(`Tag for all the matches ${SEARCHES.get(list.in).toLowerCase()}`, tagAll, {
        placeholder: "Tag them all",
      }),
    !list.like && el("a.button", { href: link("map", list) }, "Show on the map"),
    button("Download the list", () => source.ids(query).then(downloadFileList, tellProblem), {
      title: "The names of all these files, in this order",
    }),
  );
}

async function indexOffer() {
  const { step, notices } = await source.job("index");
  if (step) return jobPanel("index", "Building the index", step);
  if (notices.length) return notices.map(warning);
  return el(
    ".controls",
    {},
    el("span.soft", {}, "Only the likeliest images were looked at. With an index, a search looks at them all."),
    button("Build the index", () => source.job("index", true).then(show, tellProblem)),
  );
}

/** @param {Query} list */
async function likeExample(list) {
  const [image] = await source.images([+list.like]);
  return el(".example", {}, tile(image, list.words && { litWords: list.words.split(",").map(Number) }));
}

/** @param {string} _ @param {Query} query */
export async function imagesView(_, query) {
  const list = listQuery({ ...query, nearest: "" });
  const chosen = imageSelection();
  const kinds = list.in ? [list.in] : source.searchesIn;
  /**
   * The last list of a page has no end, and those above it start short.
   * @param {string} kind
   */
  const results = (kind) =>
    imageList({ ...list, in: kind }, chosen, {
      isOptional: kind === "suggested" && !list.in,
      ...(kind === kinds.at(-1) ? { endless: true } : { first: source.live ? 16 : PAGE }),
    });
  /** @param {string} kind */
  const searchIn = (kind) =>
    kind === "suggested"
      ? later(() => results(kind).then((found) => found && section(SEARCHES.get(kind), null, found)), "")
      : section(
          SEARCHES.get(kind),
          null,
          later(
            () => results(kind),
            kind === "catalogue"
              ? "Searching…"
              : "Looking at the pictures. The first search takes longer, while the text model loads…",
          ),
        );
  return [
    chosen.panel,
    el(
      ".intro",
      {},
      list.like && (await likeExample(list)),
      el(
        "div",
        {},
        el("h1", {}, listTitle(list)),
        list.q && samplingNote().some(Boolean) && soft(samplingNote()),
        listControls(list),
        list.tag && gridKeys(),
      ),
    ),
    list.q
      ? [!list.in && (await namedSubjects(list)), kinds.map(searchIn)]
      : await imageList(list, chosen, { endless: true }),
  ];
}

export function samplingNote() {
  return source.live
    ? []
    : [
        model.nListed < model.nImages &&
          `This report lists a random sample of ${count(model.nListed)} of the ${count(model.nImages)} images; without a filter, shares and charts use all of them. `,
        model.nPictures < model.nImages &&
          (model.nPictures
            ? [`It has room for ${countOf(model.nPictures, "picture")}; `, code("pictopics serve"), " shows them all."]
            : "This report holds no pictures."),
      ];
}
