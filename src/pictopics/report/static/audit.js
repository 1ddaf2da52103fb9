// The audit: shortcuts, doubtful labels, near-duplicates and outliers.

function shortcutRow(finding, places) {
  const topic = topicNumbered(finding.topic), { exemplars, members } = cardOf(topic);
  const rows = [...new Set([...exemplars.slice(0, 3), ...members, ...exemplars])].slice(0, 6);
  return el(".card.finding", {},
    el(".body", {},
      el(".heading", {}, el("h3", {}, linkTo(topic), " ", PLACES[finding.place]
        && el(finding.place === "subject" ? "span.badge" : "span.badge.alert", {}, PLACES[finding.place])), heatMap(places[topic.column])),
      el("div", {}, "In ", el("b", {}, percent(finding.coverage, 0)), " of ", el("b", {}, finding.label),
        ` and ${percent(finding.elsewhere, 0)} of the rest. `,
        el("span.soft", {}, `Strength ${finding.strength.toFixed(2)}.`, finding.labels.includes(";") && ` Most common in: ${finding.labels}.`))),
    el(".strip.six", {}, rows.map((row) => el("a", { href: link(`image/${row}`) }, framedImage(row, topic, 220)))));
}

function duplicateCard(pair, both) {
  return el(".card", {}, el(".strip", {}, both.map((image) => framedImage(image.row, null, 200))),
    el(".body", {}, el("div", {}, el(pair.across ? "span.badge.alert" : "span.badge", {},
      pair.across ? "across groups" : "within a group"), " ", pair.same_file ? "the same file" : `likeness ${pair.likeness.toFixed(3)}`),
    el(".tile", {}, both.map((image) => el("div", {}, el("a", { href: imageHref(image) }, image.id))))));
}

async function auditFindings(column) {
  const audit = await source.audit(column, filter()), places = await source.part("places");
  const rows = [...audit.disagreements, ...audit.outliers, ...audit.duplicates].flatMap((each) => [each.row, each.other_row ?? each.row]);
  const images = new Map((await source.images([...new Set(rows)])).map((image) => [image.row, image]));
  const tiles = (findings, caption) => el(".tiles", {}, findings.map((each) => tile(images.get(each.row), null, caption(each))));
  return [
    audit.warning && warning(audit.warning),
    filtered && soft("The audit compares all the images. Only those that pass the filter are shown."),
    audit.shortcuts.length ? section(`Topics that predict “${audit.column}”`,
      "A classifier can learn a border or a background in place of the subject, so those come first. "
      + "Blank corners often mean that images were rotated. "
      + "The small map shows where in the frame each topic lies.",
      await paged("shortcuts", audit.shortcuts, el("div"), (finding) => shortcutRow(finding, places), { size: 12 }))
      : soft(source.live && data.columns.length ? "Choose a column of classes" : "Sort the images into sub-folders, or name a --label-column,",
        " to see which topics predict a label."),
    audit.disagreements.length > 0 && section("Topics disagree with the label",
      "Each image's topics suggest another class. Some are mislabelled; others are just unusual.",
      tiles(audit.disagreements, (each) => `${each.label}, but looks like ${each.predicted}`)),
    section("Near-duplicates", audit.nDuplicates === 0 ? "None were found." : [
      `${countOf(audit.nDuplicates, "pair")}${filtered && audit.countsAll ? " in the whole collection" : ""}, ${count(audit.nAcross)} of them across groups. `,
      "The closest are shown, and ", code("pictopics audit"), " lists them all."],
    el(".cards", {}, audit.duplicates.map((pair) => duplicateCard(pair, [pair.other_row, pair.row].map((row) => images.get(row)))))),
    section("Outliers", "The images whose segments fit the vocabulary and the topics worst.",
      tiles(audit.outliers, (each) => `score ${each.score.toFixed(1)}`)),
  ];
}

function auditView(_, query) {
  const column = source.live && data.columns.includes(query.by) ? query.by : data.label;
  return [
    el(".top", {}, el("h1", {}, "Audit"), source.live && data.columns.length > 0 && el(".controls", {},
      menu("Label", [...(data.label ? [] : [["", "none"]]), ...namesAsOptions(data.columns)], column, (by) => here({ by })))),
    later(() => auditFindings(column), "Comparing the images. In a large collection this takes a while…"),
  ];
}
