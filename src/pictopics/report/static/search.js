// Lists of images, narrowed by words, topic and group.

const PAGE = 48;

function imagesView(_, query) {
  const words = fold(query.q ?? "").split(/\s+/).filter(Boolean);
  const matches = (texts) => { const all = fold(texts.join("\n")); return words.every((word) => all.includes(word)); };
  const filter = groupFilter("images", query), topic = topicNumbered(query.topic);
  const found = images.filter((image) => filter.holds(image) && (!topic || shareIn(image, topic) >= 0.05)
    && (!words.length || matches([image.id, ...image.tags.map((tag) => data.tags[tag]),
      ...image.groups.map((value, i) => data.groups[i].keys[value] ?? "")])));
  if (topic) found.sort((a, b) => shareIn(b, topic) - shareIn(a, topic));
  const foundTopics = words.length ? topics.filter((each) =>
    matches([titleOf(each), ...[...each.tags, ...each.labels].map(([text]) => text)])) : [];
  const pictured = found.filter((image) => image.picture), plain = found.filter((image) => !image.picture);
  const lead = (image) => topic ?? topics[image.topics[0][0]];
  return [
    el("h1", {}, words.length ? `Results for “${query.q}”` : "Images"),
    soft(`${count(found.length)} image(s) match. `, samplingNote()),
    el(".controls", {},
      menu("Topic", [["", "any"], ...topics.map((each) => [each.number, titleOf(each)])], query.topic,
        (number) => link("images", { ...query, topic: number })), filter.menus),
    foundTopics.length > 0 && section("Topics", null,
      el(".cards", {}, foundTopics.slice(0, PAGE).map((each) => topicCard(each, each.share, each.share / topics[0].share)))),
    pictured.length > 0 && section("Pictures", null, paged(pictured, el(".tiles"), (image) =>
      tile(image, topic, topic ? percent(shareIn(image, topic), 0) : titleOf(lead(image))))),
    plain.length > 0 && section(nPictures ? "Other files" : "Files", null, el(".panel", {}, paged(plain, el("table"), (image) =>
      el("tr", {}, [imageLink(image), topicLink(lead(image)), percent(shareIn(image, lead(image)), 0)].map((cell) => el("td", {}, cell)))))),
  ];
}

function paged(items, container, render, size = PAGE) {
  const more = el("button", { onclick: () => add() }, "Show more");
  const add = () => {
    container.append(...items.slice(container.children.length, container.children.length + size).map(render));
    more.hidden = container.children.length >= items.length;
  };
  add();
  return [container, el(".controls", {}, more)];
}

function samplingNote() {
  return [
    images.length < data.nImages
      && `This page lists a random sample of ${count(images.length)} of the ${count(data.nImages)} images; shares and charts use all of them. `,
    nPictures < data.nImages && (nPictures
      ? `It holds pictures of ${count(nPictures)}: each topic's exemplars and random members, and the audit's findings.`
      : "It holds no pictures."),
  ];
}
