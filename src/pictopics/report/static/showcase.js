// The parts that the page of a topic and the page of a motif share.

function pageHeading(subject, ...facts) {
  return [
    el("h1", {}, titleOf(subject), " ", sourceBadge(subject), " ", weakBadge(subject)),
    soft(`This ${subject.level.noun} is ${percent(subject.share)} of the collection. `,
      `Its share is ${percent(constants.heldShare, 0)} or more in ${countOf(subject.nImages, "image")}. `, facts),
  ];
}

function pageControls(subject) {
  const { all } = subject.level, step = (by) => hrefOf(all.at((subject.column + by) % all.length));
  return el(".controls", {}, el("a", { href: step(-1), rel: "prev" }, "← Previous"),
    el("a", { href: step(1), rel: "next" }, "Next →"), renameForm(subject));
}

function imageSection(subject, title, hint, rows) {
  const across = rows.length > 8 ? 6 : Math.max(rows.length, 6);
  return rows.length > 0 && section(title, hint, el(".tiles.even", { style: `--across:${across}` },
    rows.map(source.image).map((image) => tile(image, subject, wholePercent(shareIn(image, subject))))));
}

function wordSection(subject) {
  return section("Visual words", `A word is a kind of segment. These are the ${subject.level.noun}'s most common.`,
    el(".words", {}, subject.words.map((word) => el("div", {}, el(".cutouts", {}, word.samples.map(sampleCutout)),
      el("span.soft", {}, `word ${word.word} · ${percent(word.p)}`)))));
}

function rankedSection(title, hint, pairs, labelOf, format) {
  return pairs.length > 0 && section(title, hint, el(".panel", {},
    intervalRows(pairs.map(([key, value]) => ({ label: labelOf(key), value })), format)));
}

const searchLink = (text) => el("a", { href: link("images", { q: text }) }, text);
const labelSection = (subject) =>
  rankedSection("Labels", `How much of this ${subject.level.noun} each class holds.`, subject.labels, searchLink, percent);
