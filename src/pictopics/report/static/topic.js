// The page of one topic.

function topicView(number) {
  const topic = topicNumbered(number);
  if (!topic) return null;
  const related = (title, hint, pairs) => rankedSection(title, hint, pairs, (k) => linkTo(topics[k]), (v) => v.toFixed(2));
  return [
    pageHeading(topic, topic.parts.length > 1 && `Merged from topics ${topic.parts.join(", ")}. `,
      el("a", { href: link("images", { topic: topic.number }) }, "List its files.")),
    recurrenceNote(topic),
    pageControls(topic),
    topic.motifs.length > 0 && section("Made of these motifs",
      "A motif is one kind of thing. Each shows its part of this topic; small parts are left out.", partCards(topic, MOTIFS, topic.motifs)),
    imageSection(topic, "Exemplars", "The images with most of this topic.", topic.exemplars),
    imageSection(topic, "Random members",
      "A fairer sample. If these are not all of one theme, the topic mixes several themes.", topic.members),
    wordSection(topic),
    el(".columns", {},
      rankedSection("Tags", "The chance of each tag, given this topic.", topic.tags, searchLink, percent),
      labelSection(topic),
      related("Looks like", "Cosine between the topics' mean features.", topic.alike),
      related("Appears with", "Correlation between the topics' shares.", topic.together),
      data.groups.map((each) => section(`By ${each.column}`, `Mean share, with its ${INTERVAL}.`, el(".panel", {}, groupChart(each, topic, 10)))),
      data.times.map((each) => section(`Over ${each.column}`, `Mean share, with its ${INTERVAL}.`, el(".panel", {}, timeChart(each, topic)))),
      data.regression && section("Regression", "Change in share, in percentage points.", el(".panel", {}, regressionChart(topic))),
      section("Quality", el("a", { href: link("quality") }, "What these mean."), table(null, [
        ...(hasRecurrence ? [["Recurrence", topic.recurrence.toFixed(2)]] : []),
        ...Object.entries(topic.quality).map(([key, value]) => [MEASURES[key][0], value?.toFixed(2) ?? "not measured"]),
        ...(topic.place === "unknown" ? [] : [[`Place: ${PLACES[topic.place]}`, heatMap(topic)]])]))),
  ];
}
