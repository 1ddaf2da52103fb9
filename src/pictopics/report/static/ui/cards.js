// Cards that stand for a topic or a motif, and tiles that stand for an image.

import { isPlain, link } from "#core/addresses";
import { el } from "#core/dom";
import { cardOf, filtered, isUpright, model, motifs, segmentsOf, sizeOf, titleOf, topics } from "#core/model";
import { countOf, percent, wholePercent } from "#core/wording";
import { bar } from "#ui/elements";
import { cutout, framedImage } from "#ui/pictures";
import { backgroundBadge, contextOf, hrefOf, sourceBadge, styledName, styledTitle, weakBadge } from "#ui/subjects";

const MOTIFS_ON_CARD = 4;

/**
 * The figure is the subject's share unless another is given, and only that share is set against the one without the filter.
 * @param {Subject} subject
 * @param {Content} [figure]
 */
function cardHeading(subject, figure) {
  const isGenerated = subject.source === "generated";
  const { share, nImages } = cardOf(subject);
  const isShare = !figure && share != null;
  return [
    el(
      ".heading",
      {},
      el("h3", {}, styledTitle(subject), " ", backgroundBadge(subject), " ", weakBadge(subject)),
      el("b", {}, isShare ? percent(share) : figure),
    ),
    contextOf(subject),
    el(
      ".context",
      {},
      countOf(nImages, "image"),
      filtered && isShare && ` · ${percent(subject.share)} without the filter`,
      (isGenerated || subject.renamedHere) && [" · ", sourceBadge(subject).textContent],
    ),
  ];
}

/** @param {number[]} rows @param {number} n @param {Highlighted} subject @param {number} side */
export const framedImages = (rows, n, subject, side) =>
  Array.from({ length: n }, (_, i) => framedImage(rows[i], subject, side));

/**
 * The images that best show `other` as a part of its topic or motif. `rows` have much of both.
 * @param {Subject} other
 * @param {number[]} rows
 */
export const examplesOfPart = (other, rows) => [...new Set([...(filtered ? [] : rows), ...cardOf(other).exemplars])];

/** @param {Subject} topic */
function motifChips(topic) {
  /** @param {Overlap} overlap */
  const chip = ([column, part, rows]) => {
    const motif = motifs[column];
    const [row] = examplesOfPart(motif, rows);
    return el(
      "span.motif",
      { title: `${titleOf(motif)}: ${wholePercent(part)} of this topic` },
      model.nPictures > 0 && (row == null ? el("span.cutout") : cutout(row, (picture) => segmentsOf(motif, picture))),
      el("span", {}, styledName(motif)),
    );
  };
  const more = topic.motifs.length - MOTIFS_ON_CARD;
  return el(
    ".motifs",
    {},
    topic.motifs.slice(0, MOTIFS_ON_CARD).map(chip),
    more > 0 && el("span.more", {}, `and ${more} more`),
  );
}

/** @param {Subject} topic @param {number} largest */
export function topicCard(topic, largest) {
  const { exemplars } = cardOf(topic);
  return el(
    "a.card",
    { href: hrefOf(topic) },
    model.nPictures > 0 && el(".mosaic", {}, framedImages(exemplars, isUpright() ? 3 : 4, topic, 220)),
    el(
      ".body",
      {},
      cardHeading(topic),
      bar(sizeOf(topic) / largest),
      topic.motifs.length > 0 && motifChips(topic),
      topic.seenTags.length > 0 &&
        el(
          ".chips",
          {},
          topic.seenTags.slice(0, 5).map((tag) => el("span.chip", {}, tag)),
        ),
    ),
  );
}

/** @param {Subject} subject @param {Content} figure @param {number[]} [rows] @param {...Content} details */
export function smallCard(subject, figure, rows = cardOf(subject).exemplars, ...details) {
  return el(
    "a.card",
    { href: hrefOf(subject) },
    model.nPictures > 0 && el(".strip", {}, framedImages(rows, 3, subject, 180)),
    el(".body", {}, cardHeading(subject, figure), details),
  );
}

/** @param {Subject} motif */
export function motifCard(motif) {
  return smallCard(
    motif,
    null,
    undefined,
    motif.topics.length > 0 &&
      el(".soft", {}, "In ", motif.topics.map(([column]) => titleOf(topics[column])).join("; ")),
  );
}

/**
 * A card for each of `parts`, the [column, fraction, rows] that link a subject to the other `level`.
 * @param {Level} level
 * @param {Overlap[]} parts
 */
export function partCards(level, parts) {
  return el(
    ".cards.small",
    {},
    parts.map(([column, part, rows]) =>
      smallCard(level.all[column], wholePercent(part), examplesOfPart(level.all[column], rows), bar(part)),
    ),
  );
}

/**
 * An image opens with the highlight that its tile had. `list` says where it stands in a search, for Previous and Next.
 * @param {ImageEntry} image
 * @param {Highlighted | null} subject
 * @param {Arguments} [list]
 */
function imageHref(image, subject, list) {
  const of = isPlain() || !subject ? "nothing" : (subject.level?.key ?? "match");
  return link(`image/${image.row}`, { of, lit: subject && !subject.level ? String(subject.litWords) : null, ...list });
}

/** @param {ImageEntry} image @param {Highlighted} [subject] @param {Content} [caption] @param {Arguments} [list] */
export function tile(image, subject, caption, list) {
  return el(
    "a.tile",
    { href: imageHref(image, subject, list) },
    model.nPictures > 0 &&
      (image.hasPicture ? framedImage(image.row, subject) : el(".well", {}, el("span", {}, "No picture"))),
    el(".name", { title: image.title ?? image.id }, image.title ?? image.id),
    image.sides && el("span.badge.sides", {}, image.isBack ? "back" : `${image.sides.length} sides`),
    caption && el(".note", {}, caption),
  );
}
