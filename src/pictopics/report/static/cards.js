// Cards that stand for a topic or a motif, and link to its page.

const MOTIFS_ON_CARD = 4;

function cardHeading(subject, figure) {
  return el(".heading", {},
    el("h3", {}, titleOf(subject), " ", subject.source === "generated" && sourceBadge(subject), " ", weakBadge(subject)),
    el("b", {}, figure));
}

function frames(images, n, subject, side) {
  return Array.from({ length: n }, (_, i) => images[i] ? framedImage(images[i], subject, side) : el(".well"));
}

// The pictured images that have most of both a topic and a motif.
function imagesWithBoth(topic, motif) {
  const overlap = (image) => Math.min(shareIn(image, topic), shareIn(image, motif));
  return source.search({ withPicture: true, topic, minShare: Number.MIN_VALUE })
    .filter((image) => overlap(image) > 0).sort((a, b) => overlap(b) - overlap(a));
}

function motifChips(topic) {
  const chip = ([column, part]) => {
    const motif = motifs[column], picture = imagesWithBoth(topic, motif)[0]?.picture;
    return el("span.motif", { title: `${titleOf(motif)}: ${wholePercent(part)} of this topic` },
      picture && cutout(picture, segmentsOf(motif, picture), null), nameOf(motif));
  };
  const more = topic.motifs.length - MOTIFS_ON_CARD;
  return el(".motifs", {}, topic.motifs.slice(0, MOTIFS_ON_CARD).map(chip), more > 0 && el("span.more", {}, `and ${more} more`));
}

function topicCard(topic, share, fraction, shown = topic.exemplars.map(source.image)) {
  return el("a.card", { href: hrefOf(topic) },
    source.nPictures > 0 && el(".mosaic", {}, frames(shown, 4, topic, 200)),
    el(".body", {},
      cardHeading(topic, percent(share)),
      bar(fraction),
      topic.motifs.length > 0 && motifChips(topic),
      topic.tags.length > 0 && el(".chips", {}, topic.tags.slice(0, 5).map(([tag]) => el("span.chip", {}, tag)))));
}

function smallCard(subject, figure, images, ...details) {
  return el("a.card", { href: hrefOf(subject) },
    source.nPictures > 0 && el(".strip", {}, frames(images, 3, subject, 160)),
    el(".body", {}, cardHeading(subject, figure), details));
}

function motifCard(motif) {
  return smallCard(motif, percent(motif.share), motif.exemplars.map(source.image),
    motif.topics.length > 0 && el(".soft", {}, "In ", motif.topics.map(([column]) => titleOf(topics[column])).join("; ")));
}

// A card for each of `parts`, the [column, fraction] pairs that link `subject` to the other level.
function partCards(subject, level, parts) {
  return el(".cards.small", {}, parts.map(([column, part]) => {
    const other = level.all[column];
    const both = level === MOTIFS ? imagesWithBoth(subject, other) : imagesWithBoth(other, subject);
    return smallCard(other, wholePercent(part), [...new Set([...both, ...other.exemplars.map(source.image)])], bar(part));
  }));
}
