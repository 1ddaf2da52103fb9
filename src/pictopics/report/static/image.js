// The page of one image: the picture as a document, segment by segment.

function imageView(row, query) {
  const image = source.image(row);
  if (!image) return null;
  const level = query.of === MOTIFS.key && motifs.length > 0 ? MOTIFS : TOPICS;
  const facts = [
    ...data.groups.flatMap((each, i) => image.groups[i] < 0 ? [] : [
      el("a.chip", { href: link("images", { by: i, is: image.groups[i] }) }, `${each.column}: ${each.keys[image.groups[i]]}`)]),
    ...image.tags.map((tag) => el("a.chip", { href: link("images", { q: data.tags[tag] }) }, data.tags[tag]))];
  return [
    el("h1", {}, image.id),
    image.caption && el("p", {}, image.caption),
    el(".controls", {},
      image.picture && motifs.length > 0 && menu("Highlight", LEVELS.map(({ key }) => [key, key]), level.key,
        (of) => link(`image/${row}`, { of })),
      el(".chips", {}, facts)),
    image.picture ? documentOf(image, level) : [
      soft("This report holds no picture of this image. Its main topics:"),
      el(".panel", {}, intervalRows(image.topics.map(([k, value]) => ({ label: linkTo(topics[k]), value }))))],
  ];
}

function documentOf(image, level) {
  const picture = image.picture, [, height, width] = picture.shape;
  const { noun, all } = level, columnOf = level.columnsIn(picture);
  const segmentsIn = (column) => columnOf.flatMap((k, segment) => k === column ? [segment] : []);
  const columns = [...new Set(columnOf)].sort((a, b) => segmentsIn(b).length - segmentsIn(a).length);
  const colourOf = (column) => (column >= 0 && constants.palette[columns.indexOf(column)]) || GREY;
  const nameFor = (column) => column < 0 ? "Hidden topics" : titleOf(all[column]);
  const canvas = canvasFor(image, Infinity);
  const HINT = `Point at a region, or tab through the ${noun}s, to highlight a ${noun}.`;
  const status = el("p.soft", { role: "status" }, HINT);
  let segmentAt = () => -1, repaint = () => {}, pointed = null;

  const point = (column, segment) => {
    status.textContent = column == null ? HINT
      : nameFor(column) + (segment == null ? "" : ` — visual word ${picture.words[segment]}`);
    if (column === pointed) return;
    pointed = column;
    passages.forEach((passage, i) => passage.classList.toggle("pointed", columns[i] === column));
    repaint();
  };

  paintSoon(canvas, picture, (_, bitmap, maps) => {
    // Where maps overlap, the last and finest one shows.
    const top = maps.slice(0, width * height);
    maps.forEach((segment, i) => { if (segment >= 0) top[i % top.length] = segment; });
    const tints = columns.map((column) => {
      const mask = Uint8Array.from(top, (segment) => columnOf[segment] === column);
      return layer(picture, mask, (n, i) => n > 3 && n < 8 ? [255, 255, 255, 190] : [...colourOf(column), 92 * mask[i]]);
    });
    segmentAt = (x, y) => x < 0 || y < 0 || x >= width || y >= height ? -1 : top[y * width + x];
    repaint = () => paintLayers(canvas, bitmap,
      ...(pointed == null ? tints : [litLayer(picture, maps, segmentsIn(pointed))]));
    repaint();
  });

  const onPointer = (event) => {
    const box = canvas.getBoundingClientRect(), scale = Math.min(box.width / width, box.height / height);
    const segment = segmentAt(
      Math.floor((event.clientX - box.left - box.width / 2) / scale + width / 2),
      Math.floor((event.clientY - box.top - box.height / 2) / scale + height / 2));
    point(columnOf[segment] ?? null, segment);
  };
  fill(canvas, { onpointermove: onPointer, onpointerdown: onPointer, onmouseleave: () => point(null) }, []);

  const passages = columns.map((column) => {
    const enter = () => point(column), leave = () => point(null);
    const share = column >= 0 && shareIn(image, all[column]);
    return el(".panel.passage", {
      style: `--colour:rgb(${colourOf(column)})`, onmouseenter: enter, onmouseleave: leave, onfocusin: enter, onfocusout: leave },
    el(".heading", {}, el("h3", {}, column < 0 ? nameFor(column) : linkTo(all[column])), share > 0 && el("b", {}, wholePercent(share))),
    el(".cutouts", {}, segmentsIn(column).map((segment) =>
      el("figure", {}, wordCutout(picture, segment), String(picture.words[segment])))));
  });
  return el(".document", {}, el(".stage", {}, canvas, status),
    el("div", {}, soft(`As a document: ${picture.words.length} segments, grouped by ${noun}. Each shows the number of its visual word.`), passages));
}
