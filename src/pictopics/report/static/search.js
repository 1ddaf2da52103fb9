// Lists of images, narrowed by words, topic and group.

const PAGE = 48;

function imagesView(_, query) {
  const words = wordsOf(query.q ?? "");
  const { menus, group } = groupFilter("images", query), topic = topicNumbered(query.topic);
  const found = source.search({ words, topic, group });
  const [foundTopics, foundMotifs] = LEVELS.map((level) => words.length ? level.all.filter((each) =>
    hasAllWords([titleOf(each), ...[...each.tags, ...each.labels].map(([text]) => text)], words)) : []);
  // Many motifs may share a tag, so those with the words in their names come first.
  foundMotifs.sort((a, b) => hasAllWords([titleOf(b)], words) - hasAllWords([titleOf(a)], words));
  const pictured = found.filter((image) => image.picture), plain = found.filter((image) => !image.picture);
  const lead = (image) => topic ?? topics[image.topics[0][0]];
  return [
    el("h1", {}, words.length ? `Results for “${query.q}”` : "Images"),
    soft(`${countOf(found.length, "image")} ${found.length === 1 ? "matches" : "match"}`,
      plain.length > 0 && `; ${count(pictured.length)} ${pictured.length === 1 ? "has" : "have"} a picture in this report`, ". ", samplingNote()),
    el(".controls", {},
      menu("Topic", [["", "any"], ...topics.map((each) => [each.number, titleOf(each)])], query.topic,
        (number) => link("images", { ...query, topic: number })), menus),
    foundTopics.length > 0 && section("Topics", null,
      el(".cards", {}, foundTopics.slice(0, PAGE).map((each) => topicCard(each, each.share, each.share / topics[0].share)))),
    foundMotifs.length > 0 && section("Motifs", null, paged(foundMotifs, el(".cards.small"), motifCard, 10)),
    pictured.length > 0 && section("Pictures", null, paged(pictured, el(".tiles"), (image) =>
      tile(image, topic, topic ? percent(shareIn(image, topic), 0) : titleOf(lead(image))))),
    plain.length > 0 && section(source.nPictures ? "Other files" : "Files", null, el(".panel", {}, paged(plain, el("table"), (image) =>
      el("tr", {}, [imageLink(image), linkTo(lead(image)), percent(shareIn(image, lead(image)), 0)].map((cell) => el("td", {}, cell)))))),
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
    source.nListed < data.nImages
      && `This report lists a random sample of ${count(source.nListed)} of the ${count(data.nImages)} images; shares and charts use all of them. `,
    source.nPictures < data.nImages && (source.nPictures
      ? `Pictures are kept for ${countOf(source.nPictures, "image")} in all: exemplars and random members, and the audit's findings.`
      : "This report holds no pictures."),
  ];
}
