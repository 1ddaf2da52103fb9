// The audit: shortcuts, doubtful labels, near-duplicates and outliers.

function shortcutRow(finding) {
  const topic = topicNumbered(finding.topic);
  const rows = [...new Set([...topic.exemplars.slice(0, 3), ...topic.members, ...topic.exemplars])].slice(0, 6);
  return el(".card.finding", {},
    el(".body", {},
      el(".heading", {}, el("h3", {}, linkTo(topic), " ",
        el(finding.place === "subject" ? "span.badge" : "span.badge.alert", {}, PLACES[finding.place])), heatMap(topic)),
      el("div", {}, "In ", el("b", {}, percent(finding.coverage, 0)), " of ", el("b", {}, finding.label),
        ` and ${percent(finding.elsewhere, 0)} of the rest. `,
        el("span.soft", {}, `Strength ${finding.strength.toFixed(2)}.`, finding.labels.includes(";") && ` Most common in: ${finding.labels}.`))),
    el(".strip", {}, rows.map((row) => el("a", { href: link(`image/${row}`) }, framedImage(source.image(row), topic, 220)))));
}

function duplicateCard(pair) {
  const both = [pair.other_row, pair.row].map(source.image);
  return el(".card", {}, el(".strip", {}, both.map((image) => framedImage(image, null, 200))),
    el(".body", {}, el("div", {}, el(pair.across ? "span.badge.alert" : "span.badge", {},
      pair.across ? "across groups" : "within a group"), " ", pair.same_file ? "the same file" : `likeness ${pair.likeness.toFixed(3)}`),
    el(".tile", {}, both.map((image) => el("div", {}, imageLink(image))))));
}

function auditView() {
  const audit = data.audit;
  const tiles = (findings, caption) => el(".tiles", {}, findings.map((each) => tile(source.image(each.row), null, caption(each))));
  return [
    el("h1", {}, "Audit"),
    audit.warning && warning(audit.warning),
    audit.shortcuts.length ? section(`Topics that predict “${audit.column}”`,
      "A classifier can learn a border or a background in place of the subject, so those come first. "
      + "Blank corners often mean that images were rotated. "
      + "The small map shows where in the frame each topic lies.", paged(audit.shortcuts, el("div"), shortcutRow, 12))
      : soft("Sort the images into sub-folders, or name a --label-column, to see which topics predict a label."),
    audit.disagreements.length > 0 && section("Topics disagree with the label",
      "Each image's topics suggest another class. Some are mislabelled; others are just unusual.",
      tiles(audit.disagreements, (each) => `${each.label}, but looks like ${each.predicted}`)),
    section("Near-duplicates", [`${countOf(audit.nDuplicates, "pair")}, ${count(audit.nAcross)} of them across groups. `,
      "The closest are shown, and ", code("pictopics audit"), " lists them all."], el(".cards", {}, audit.duplicates.map(duplicateCard))),
    section("Outliers", "The images whose segments fit the vocabulary and the topics worst.",
      tiles(audit.outliers, (each) => `score ${each.score.toFixed(1)}`)),
  ];
}
