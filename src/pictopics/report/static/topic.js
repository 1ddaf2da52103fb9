// The page of one topic.

function showUnsavedRenames() {
  const edits = Object.entries(renames).map(([number, change]) => ({ action: "rename", topics: [+number], name: change.to }));
  Object.assign(document.getElementById("save"), {
    hidden: !edits.length,
    textContent: `Save ${countOf(edits.length, "rename")}`,
    title: "Then run: pictopics edit DIR --apply edits.json",
    onclick: () => download("edits.json", { format_version: constants.editsVersion, fit: data.fit, edits }),
  });
}

function renameForm(topic) {
  const input = el("input", { "aria-label": "New name", placeholder: "A better name", maxlength: constants.longestName });
  const onsubmit = (event) => {
    event.preventDefault();
    const name = input.value.trim();
    if (name && name !== topic.name) renames[topic.number] = { from: topic.name, to: name };
    else delete renames[topic.number];
    remember(RENAMES, renames);
    showUnsavedRenames();
    show();
  };
  return el("form", { onsubmit }, input, " ", el("button", {}, "Rename"));
}

function topicView(number) {
  const topic = topicNumbered(number);
  if (!topic) return null;
  const step = (by) => topicHref(topics.at((topic.column + by) % topics.length));
  const tiles = (rows) => el(".tiles.even", { style: `--across:${rows.length > 8 ? 6 : Math.max(rows.length, 6)}` }, rows.map((row) =>
    tile(source.image(row), topic, percent(shareIn(source.image(row), topic), 0))));
  const ranked = (title, hint, pairs, labelOf, format) => pairs.length > 0 && section(title, hint, el(".panel", {},
    intervalRows(pairs.map(([key, value]) => ({ label: labelOf(key), value })), format)));
  const related = (title, hint, pairs) => ranked(title, hint, pairs, (k) => topicLink(topics[k]), (v) => v.toFixed(2));
  const searchFor = (text) => el("a", { href: link("images", { q: text }) }, text);
  return [
    el("h1", {}, titleOf(topic), " ", sourceBadge(topic)),
    soft(`${percent(topic.share)} of the collection. `,
      `Its share is ${percent(constants.heldShare, 0)} or more in ${countOf(topic.nImages, "image")}. `,
      topic.parts.length > 1 && `Merged from topics ${topic.parts.join(", ")}. `,
      el("a", { href: link("images", { topic: topic.number }) }, "List its files.")),
    el(".controls", {}, el("a", { href: step(-1), rel: "prev" }, "← Previous"),
      el("a", { href: step(1), rel: "next" }, "Next →"), renameForm(topic),
      renames[topic.number] && el("span.soft", {}, "Save the renames above, then run ", code("pictopics edit DIR --apply edits.json"))),
    section("Exemplars", "The images with most of this topic.", tiles(topic.exemplars)),
    topic.members.length > 0 && section("Random members",
      "A fairer sample. If these are not all of one theme, the topic mixes several themes.", tiles(topic.members)),
    section("Visual words", "A word is a kind of segment. These are the topic's most common.",
      el(".words", {}, topic.words.map((word) => el("div", {}, el(".cutouts", {}, word.samples.map(sampleCutout)),
        el("span.soft", {}, `word ${word.word} · ${percent(word.p)}`))))),
    el(".columns", {},
      ranked("Tags", "The chance of each tag, given this topic.", topic.tags, searchFor, percent),
      ranked("Labels", "How much of this topic each class holds.", topic.labels, searchFor, percent),
      related("Looks like", "Cosine between the topics' mean features.", topic.alike),
      related("Appears with", "Correlation between the topics' shares.", topic.together),
      data.groups.map((each) => section(`By ${each.column}`, `Mean share, with its ${INTERVAL}.`, el(".panel", {}, groupChart(each, topic, 10)))),
      data.times.map((each) => section(`Over ${each.column}`, `Mean share, with its ${INTERVAL}.`, el(".panel", {}, timeChart(each, topic)))),
      data.regression && section("Regression", "Change in share, in percentage points.", el(".panel", {}, regressionChart(topic))),
      section("Quality", el("a", { href: link("quality") }, "What these mean."), table(null, [
        ...Object.entries(topic.quality).map(([key, value]) => [MEASURES[key][0], value.toFixed(2)]),
        ...(topic.place === "unknown" ? [] : [[`Place: ${PLACES[topic.place]}`, heatMap(topic)]])]))),
  ];
}
