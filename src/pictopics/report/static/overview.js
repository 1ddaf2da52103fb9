// The overview of all topics, and the map of them.

// Each order compares two topics. Ties, and the default order, go by share.
const ORDERS = new Map([
  ["", ["share", () => 0]],
  ["steady", ["recurrence, highest first", (a, b) => b.recurrence - a.recurrence]],
  ["weak", ["recurrence, lowest first", (a, b) => a.recurrence - b.recurrence]],
]);

function overview(_, query) {
  const { menus, group } = groupFilter("", query), smallestShown = 0.005;
  const shareOf = (topic) => group ? data.groups[group.by].value[topic.column][group.is] : topic.share;
  const ranked = [...topics].sort((a, b) => shareOf(b) - shareOf(a))
    .filter((topic, rank) => !group || !rank || shareOf(topic) >= smallestShown);
  const largest = shareOf(ranked[0]);
  if (hasRecurrence && ORDERS.has(query.sort)) ranked.sort(ORDERS.get(query.sort)[1]);
  const inGroup = source.search({ group, withPicture: true });
  const bestInGroup = (topic) => {
    const holders = source.search({ group, withPicture: true, topic, minShare: Number.MIN_VALUE });
    return holders.length ? holders : undefined;
  };
  const example = inGroup.find((image) => image.topics[2]?.[1] > 0.15) ?? inGroup[0];
  const borders = data.audit.shortcuts.filter((each) => ["corners", "border"].includes(each.place) && each.strength >= constants.shortcutStrength);
  return [
    el("h1", {}, `${countOf(topics.length, "topic")} in ${countOf(data.nImages, "image")}`),
    soft("A topic is a theme that images share, and an image holds several. ", source.nPictures > 0 && [
      "Each card highlights a topic's segments in its best examples, above the motifs that it is made of. ",
      example && el("a", { href: link(`image/${example.row}`) }, "See one image read segment by segment.")]),
    hasRecurrence && soft(recurrenceSummary(), whatIsRecurrence()),
    borders.length > 0 && el("p.warning", {}, `“${data.audit.column}” can be predicted from `,
      `${countOf(borders.length, "topic")} of blank corners, borders or backdrops. `, el("a", { href: link("audit") }, "See the audit.")),
    el(".controls", {},
      hasRecurrence && menu("Sort by", [...ORDERS].map(([key, [text]]) => [key, text]), query.sort, (sort) => link("", { ...query, sort })),
      menus, group && el("span.soft", {}, `Topics with ${percent(smallestShown)} or more of this group.`)),
    el(".cards", {}, ranked.map((topic) => topicCard(
      topic, shareOf(topic), shareOf(topic) / largest, group ? bestInGroup(topic) : undefined))),
  ];
}

function mapView() {
  const columns = 1 + Math.max(...topics.map((topic) => topic.cell[0]));
  const style = `--columns:${columns};grid-template-columns:repeat(${columns},minmax(0,240px))`;
  const list = (numbers) => numbers.map((number, i) => [i > 0 && " + ", linkTo(topicNumbered(number))]);
  const close = data.merges.filter((step) => step.left.length + step.right.length <= 4 && step.likeness >= 0.3).slice(0, 12);
  return [
    el("h1", {}, "Map of topics"),
    soft("Topics that look alike lie near each other. Only nearness has meaning, not direction."),
    el(".scroll", {}, el(".map", { style }, topics.map((topic) =>
      el("a", { href: hrefOf(topic), title: titleOf(topic), style: `grid-area:${topic.cell[1] + 1}/${topic.cell[0] + 1}` },
        framedImage(source.image(topic.exemplars[0]), topic, 200), el("div", {}, titleOf(topic)))))),
    close.length > 0 && section("Candidates to merge", "The first steps of the hierarchy of topics, most alike first.",
      table(["Topics", "Likeness"], close.map((step) => {
        const numbers = [...step.left, ...step.right].sort((a, b) => a - b);
        return [[list(numbers), el(".soft", {}, code(`pictopics edit DIR --merge ${numbers}`))], step.likeness.toFixed(2)];
      }))),
  ];
}
