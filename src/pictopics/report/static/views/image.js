// The page of one image: its picture, its metadata and tags, and its topics.

import { intervalRows } from "#charts/charts";
import { filter, here, isPlain, link, parsedQuery, readAddress, searchHref, whereKey } from "#core/addresses";
import { el, fill } from "#core/dom";
import { folded, wordsOf } from "#core/matching";
import { constants, filtered, matchOf, model, motifs, source, TOPICS, topics } from "#core/model";
import { hasDraft, show } from "#core/router";
import { busyWith, visit, whileShown } from "#core/visit";
import { count, percent, wholePercent } from "#core/wording";
import { tile } from "#ui/cards";
import { code, section, soft, stepLinks, table, tellProblem, warning } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";
import { loadPicture } from "#ui/painting";
import { documentOf, smallShares } from "#ui/regions";
import { topicLabel } from "#ui/subjects";
import { listQuery } from "#views/search";
import { tagPanel } from "#views/tags";

/** @param {string} row @param {Query} query */
export async function imageView(row, query) {
  const { place } = visit;
  const image = /^\d{1,12}$/.test(row) && (await source.image(+row, place.image));
  if (!image || image.problem) return image && el("h1", {}, image.problem);
  // The page keeps to its image when a new fit gives that another row.
  place.image = image.key;
  if (image.row !== +row) {
    history.replaceState(history.state, "", link(`image/${image.row}`, query));
    readAddress(location.hash, model.filters);
  }
  const loaded = await whileShown(loadPicture(image.row));
  const { picture } = loaded;
  if (loaded.lacksSegments && image.hasOriginal)
    busyWith(whileShown(loadPicture(image.row, true)).then(() => !hasDraft() && show(), tellProblem));
  const lit = /^\d+(,\d+)*$/.test(query.lit ?? "") && matchOf(query.lit.split(",").map(Number));
  const choices = ["nothing", "topics", ...(motifs.length ? ["motifs"] : []), ...(lit ? ["match"] : [])];
  const of = choices.includes(query.of) ? query.of : isPlain() ? "nothing" : "topics";
  const { stage, passages } = picture ? documentOf(image, loaded, of, lit) : {};
  const largest = image.topics.filter(([, share], i) => !i || share >= constants.heldShare);
  const passes = !filtered || (await source.images([image.row], filter())).length > 0;
  return [
    el(".top", {}, el("h1.plain", {}, image.title ?? image.id), await neighbours(image, query, of)),
    !passes && warning("This image does not pass the filter."),
    source.live &&
      picture &&
      !image.hasOriginal &&
      !model.notice &&
      warning("This image's file was not found, or has changed. This is the small copy that the model holds."),
    el(
      ".document",
      {},
      el(
        ".stage",
        {},
        stage ??
          soft(
            source.live
              ? "This image's file was not found, and the model holds no picture of it."
              : "This report holds no picture of this image.",
          ),
        el(
          ".controls",
          {},
          picture && menu("Highlight", namesAsOptions(choices), of, (choice) => here({ of: choice })),
          source.live &&
            motifs.length > 0 &&
            el("a.button", { href: link("images", { like: image.row }), "data-key": "m" }, "More like this"),
          image.hasOriginal &&
            el(
              "a.button",
              { href: source.originalUrl(image.row), target: "_blank", rel: "noopener", "data-key": "o" },
              "Open the original",
            ),
        ),
        image.sides && (await otherSides(image, query)),
        !source.live &&
          picture &&
          soft(
            "This is a small copy of ",
            code(image.id),
            ", in the images that were fitted. ",
            code("pictopics serve"),
            " opens the original.",
          ),
      ),
      el(
        "div",
        {},
        source.live ? tagPanel(image) : tagChips(image),
        fieldsOf(image),
        passages ??
          section(
            "Its main topics",
            null,
            el(
              ".panel",
              {},
              intervalRows(
                largest.map(([k, value]) => ({ ...topicLabel(topics[k]), value })),
                percent,
                { opens: "the topic" },
              ),
            ),
            smallShares(
              image,
              TOPICS,
              largest.map(([k]) => k),
            ),
          ),
      ),
    ),
  ];
}

/**
 * The sides of the image's object. Each keeps the object's place in the list that it was opened from.
 * @param {ImageEntry} image
 * @param {Query} query
 */
async function otherSides(image, { from, at }) {
  const sides = await source.images(image.sides);
  /** @param {ImageEntry} side */
  const sideTile = (side) =>
    fill(tile({ ...side, title: side.id, sides: null }, null, side.isBack && "back", { from, at }), {
      "aria-current": side.row === image.row && "true",
    });
  return el(".other-sides", { role: "group", "aria-label": "Sides of this object" }, sides.map(sideTile));
}

/**
 * Previous and Next, within the list that the image was opened from.
 * @param {ImageEntry} image
 * @param {Query} query
 * @param {string} of
 */
async function neighbours(image, query, of) {
  if (!/^\d{1,9}$/.test(query.at ?? "")) return null;
  const at = +query.at;
  const start = Math.max(at - 1, 0);
  const { total, images = [] } = await source.search({ ...listQuery(parsedQuery(query.from)), ...filter() }, start, 3);
  /** @param {number} position */
  const hrefAt = (position) => {
    const other = images[position - start];
    const lit = other?.lit?.length ? String(other.lit) : null;
    return (
      other &&
      link(`image/${other.row}`, { of: of === "match" && !lit ? "nothing" : of, lit, from: query.from, at: position })
    );
  };
  return (
    (image.sides ?? [image.row]).includes(images[at - start]?.row) &&
    stepLinks(hrefAt(at - 1), hrefAt(at + 1), `${count(at + 1)} of ${count(total)}`)
  );
}

/** @param {ImageEntry} image */
function tagChips({ tags, suggested }) {
  return [
    tags.length > 0 &&
      section(
        "Tags",
        null,
        el(
          ".chips",
          {},
          tags.map((tag) => el("a.chip", { href: searchHref(tag) }, tag)),
        ),
      ),
    suggested.length > 0 &&
      section(
        "Suggested tags",
        "The model's guesses, with how likely each is. Nobody has checked them.",
        el(
          ".chips",
          {},
          suggested.map(([tag, p]) => el("a.chip.suggested", { href: searchHref(tag) }, `${tag} ${wholePercent(p)}`)),
        ),
      ),
  ];
}

/**
 * Every column of the metadata. A value that images share links to all of them.
 * @param {ImageEntry} image
 */
function fieldsOf(image) {
  const groups = new Map(image.values);
  /** @param {string} name @param {string} text */
  const cell = (name, text) => {
    const values = groups.get(name) ?? [];
    const isAllShown = wordsOf(text).every((word) => folded(values.join(" ")).includes(word));
    return [
      !isAllShown && `${text} `,
      el(
        "span.chips",
        {},
        values.map((value) => el("a.chip", { href: link("images", { [whereKey(name)]: value }) }, value)),
      ),
    ];
  };
  return section(
    "Metadata",
    null,
    el(
      ".fields",
      {},
      table(null, [
        ["image", image.id],
        ...model.columns.flatMap((name, i) => (image.fields[i] ? [[name, cell(name, image.fields[i])]] : [])),
      ]),
    ),
  );
}
