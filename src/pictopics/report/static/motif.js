// The list of motifs, and the page of one.

const MOTIFS_AT_ONCE = 150;

function motifsView() {
  return motifs.length === 0 ? null : [
    el("h1", {}, `${countOf(motifs.length, "motif")} in ${countOf(data.nImages, "image")}`),
    soft("A motif is one kind of thing, such as grass or title lettering: a group of visual words that look alike. ",
      "Topics are made of motifs that appear together. The largest come first."),
    paged(motifs, el(".cards.small"), motifCard, MOTIFS_AT_ONCE),
  ];
}

function motifView(number) {
  const motif = numbered(MOTIFS, number);
  if (!motif) return null;
  const somePictured = source.nPictures > 0 && source.nPictures < data.nImages;
  return [
    pageHeading(motif),
    pageControls(motif),
    imageSection(motif, "Exemplars",
      `The images with most of this motif${somePictured ? ", of those with a picture in this report" : ""}.`, motif.exemplars),
    motif.fair
      ? imageSection(motif, "Random members", "A fairer sample, from all the images that hold it. "
        + "If the highlighted parts are not all of one kind, the motif mixes several things.", motif.members)
      : imageSection(motif, "Other members", "Drawn at random, but only from the images with a picture in this report. "
        + "Most of those were kept for the topics, so this is not a fair sample.", motif.members),
    motif.topics.length > 0
      ? section("Topics that use it", "How much of this motif each topic takes. Small parts are left out.", partCards(motif, TOPICS, motif.topics))
      : section("Topics that use it", `No ${data.hidden.length ? "visible " : ""}topic takes much of this motif.`),
    wordSection(motif),
    el(".columns", {},
      rankedSection("Tags", "A tag scores high if it is common in this motif's images and rarer in others.",
        motif.tags, searchLink, (score) => score.toFixed(2)),
      labelSection(motif)),
  ];
}
