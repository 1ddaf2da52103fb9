// Views get images only from `source`. The offline report answers from the images listed in its own file.

const wordsOf = (text) => text.normalize("NFC").toLowerCase().split(/\s+/).filter(Boolean);
const hasAllWords = (texts, words) => {
  const all = texts.join("\n").normalize("NFC").toLowerCase();
  return words.every((word) => all.includes(word));
};

function offlineSource() {
  const byRow = new Map(Object.entries(data.images).map(([row, image]) => [row, { ...image, row: +row }]));
  const listed = [...byRow.values()], pictured = listed.filter((image) => image.picture);
  const textsOf = (image) => [image.id, ...image.tags.map((tag) => data.tags[tag]),
    ...image.groups.map((value, i) => data.groups[i].keys[value] ?? "")];
  return {
    nListed: listed.length, nPictures: pictured.length,
    image: (row) => byRow.get(String(row)),
    // The images that meet every condition given. With a topic, those with the largest share of it come first.
    search({ words = [], group, topic, minShare = constants.heldShare, withPicture }) {
      const found = (withPicture ? pictured : listed).filter((image) => (!group || image.groups[group.by] === group.is)
        && (!topic || shareIn(image, topic) >= minShare) && (!words.length || hasAllWords(textsOf(image), words)));
      return topic ? found.sort((a, b) => shareIn(b, topic) - shareIn(a, topic)) : found;
    },
  };
}

const source = offlineSource();
