// How good the topics are, and how the fit went.

const MEASURES = {
  npmi: ["Relatedness (NPMI)", "How much more often than chance a topic's top words share an image, from -1 to 1."],
  coherence: ["Coherence", "How alike a topic's top words look. Only the margin over the baseline counts."],
  diversity: ["Diversity", "The share of top words that belong to one topic alone."],
  distinct_words: ["Distinct words", "The number of different top words, as a share of all."],
  class_entropy: ["Class entropy", "0 if a topic's top images are all of one class, 1 if spread over all."],
  class_entropy_reachable: ["Class entropy, rescaled", `The same, as a share of the most that ${constants.topImages} images can reach.`],
  stability: ["Stability", "How closely a refit with another seed reproduces a topic, from 0 to 1."],
  topics_per_image: ["Topics per image", `How many topics cover ${percent(constants.heldShare, 0)} or more of an image.`],
  held_out_perplexity: ["Held-out perplexity", "How poorly the model predicts the words of an unseen image. Lower is better."],
};

async function qualityView() {
  const { overall, byTopic, trace, topicCounts } = await source.part("quality"), perTopic = Object.keys(byTopic[0]);
  const baseline = (key) => ["shuffled", "random", "frequency"].filter((kind) => `${key}_${kind}` in overall)
    .map((kind) => `${overall[`${key}_${kind}`].toFixed(2)} (${kind})`);
  const chart = (title, hint, points, options) => points.length > 0
    && section(title, hint, el(".panel", {}, lineChart(points, title, { note: hint, ...options })));
  const axes = (across, axis) => ({ across, axis, key: across.toLowerCase(), quantity: axis.toLowerCase() });
  const plain = { format: (value) => value.toFixed(2) };
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  const entropies = byTopic.flatMap((figures) => figures.class_entropy ?? []).sort((a, b) => a - b);
  return [
    el("h1", {}, "Quality of the topics"),
    filtered && soft("The figures measure the whole model. Only the pictures follow the filter."),
    await verdictSection(),
    recurrenceSection(),
    el("h2", {}, "Other measures"),
    table(["Measure", "Value", "Baseline"], Object.entries(MEASURES).filter(([key]) => key in overall).map(
      ([key, [name, meaning]]) => [[name, el(".soft", {}, meaning)], el("b.figure", {}, overall[key].toFixed(2)), baseline(key)])),
    !("stability" in overall) && soft(code("pictopics evaluate DIR --report"), " adds stability and held-out perplexity."),
    el(".columns", {},
      chart("Convergence", "Log-likelihood by sweep. It should level off.",
        trace.map(([x, value]) => ({ x, value, label: x })), { format: compact.format, fromZero: false, ...axes("Sweep", "Log-likelihood") }),
      chart("Class entropy", `Topics from least to most mixed; ${percent(overall.mixed_topics ?? 0, 0)} reach ${constants.mixedEntropy}.`,
        entropies.map((value, x) => ({ x, value, label: x + 1 })), { ...plain, ...axes("Rank", "Class entropy") }),
      chart("Choice of the number of topics", "The score of each number tried. The large dot was chosen.",
        topicCounts.map((p) => ({ x: Math.log(p.n_topics), value: p.score, label: p.n_topics, chosen: p.chosen })), { ...plain, ...axes("Topics", "Score") })),
    section("By topic", null, table(
      ["Topic", "Share", ...(hasRecurrence() ? ["Recurrence"] : []), ...perTopic.map((key) => MEASURES[key][0])],
      topics.map((topic) => [linkTo(topic), percent(topic.share),
        ...(hasRecurrence() ? [el("span.figure", {}, measured(topic.recurrence), " ", weakBadge(topic))] : []),
        ...perTopic.map((key) => measured(byTopic[topic.column][key]))]))),
  ];
}
