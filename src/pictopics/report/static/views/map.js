// The map of the images, with its legend and selection, and the topics that could merge.

import { address, filter, here, isFiltered, link } from "#core/addresses";
import { el, refill } from "#core/dom";
import { constants, model, numbersOf, source, topicNumbered, topics } from "#core/model";
import { show, stay } from "#core/router";
import { busyWith, growingList, later, visit } from "#core/visit";
import { count, countOf, listOf } from "#core/wording";
import { painter } from "#map/drawing";
import { listen } from "#map/input";
import { Scene } from "#map/scene";
import { tile } from "#ui/cards";
import { merge } from "#ui/editing";
import { button, code, keyHint, section, soft, table, tellProblem, worded } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";
import { GREY } from "#ui/pictures";
import { downloadFileList } from "#ui/selection";
import { linkTo, styledTitle } from "#ui/subjects";
import { listQuery } from "#views/search";
import { tagForm, tagImages } from "#views/tags";

// The ends and the middle of the colours for dates and numbers.
const RAMP = [
  [68, 57, 131],
  [33, 145, 140],
  [230, 200, 30],
];

// The camera and the selection outlast a visit, so that Back returns to them.
let latest = { key: "", scene: /** @type {Scene} */ (null) };

const colourColumn = () => model.filters.find((name) => name === address.query.colour);

/** @param {ImageMap} map */
function sceneOf(map) {
  const key = `${model.fit}/${map.rows.length}`;
  if (latest.key !== key) latest = { key, scene: new Scene(map) };
  return Object.assign(latest.scene, { map, lit: null, current: -1 });
}

/** After the palette, hues follow each other by the golden angle. @param {number} n */
function distinctColour(n) {
  /** @param {number} offset */
  const channel = (offset) => Math.round(120 + 35 * (n % 3) + 65 * Math.cos(2.39996 * n + (offset * 2 * Math.PI) / 3));
  return constants.palette[n] ?? [0, 1, 2].map(channel);
}

/** @param {number} part */
function rampColour(part) {
  const [from, to] = part < 0.5 ? RAMP : RAMP.slice(1);
  return from.map((each, c) => Math.round(each + (to[c] - each) * (part < 0.5 ? 2 * part : 2 * part - 1)));
}

/** @param {ImageMap} map @param {string | undefined} column @param {Query} list */
async function colours(map, column, list) {
  /** @param {number[]} colour */
  const swatch = (colour) => el("i", { style: `background:rgb(${colour})` });
  if (!column) {
    const palette = topics.map((topic) => (topic.background ? GREY : distinctColour(topic.number)));
    const legend = topics.map(({ number }, k) => {
      const isLit = list.topic === String(number);
      const onclick = () => stay(here({ topic: isLit ? null : number }));
      const attributes = { type: "button", "aria-pressed": String(isLit), onclick };
      return el("button.chip", attributes, swatch(palette[k]), styledTitle(topics[k]));
    });
    return { colourOf: (/** @type {number} */ i) => palette[map.topics[i]] ?? GREY, legend };
  }
  const { names, places, ordered } = await source.colours(column);
  const palette = names.map((_, n) => (ordered ? rampColour(n / Math.max(names.length - 1, 1)) : distinctColour(n)));
  const legend = [...names, ...(places.includes(-1) ? ["other or unknown"] : [])].map((name, n) =>
    el("span.chip", {}, swatch(palette[n] ?? GREY), name),
  );
  return { colourOf: (/** @type {number} */ i) => palette[places[i]] ?? GREY, legend };
}

/**
 * Light the images that pass the filter and belong to the list, and say how many those are.
 * @param {Scene} scene
 * @param {Query} list
 */
async function light(scene, list) {
  const kinds = list.q && !list.in ? source.searchesIn.filter((kind) => kind !== "suggested") : [list.in];
  const answers = await Promise.all(kinds.map((kind) => source.rows({ ...list, in: kind, ...filter() })));
  const rows = new Set(answers.flatMap((answer) => answer.rows ?? []));
  scene.lit = Uint8Array.from(scene.map.rows, (row) => +rows.has(row));
  const n = scene.lit.reduce((a, b) => a + b, 0);
  return soft(
    el("b", {}, n ? `${countOf(n, "image")} ${n === 1 ? "is" : "are"} lit` : "No image matches"),
    list.q && ` for “${list.q}”`,
    ". ",
    n > 0 && answers.some((answer) => answer.indexed === false) && "Without an index, more may match. ",
    answers.map(({ problem }) => problem && [worded(problem), " "]),
    el("a", { href: link("images", list) }, "See the list."),
    " ",
    Object.keys(list).length > 0 && el("a", { href: link("map", { colour: colourColumn() }) }, "Show all."),
  );
}

/**
 * The bar of what can be done with the selected images, and their tiles.
 * @param {Scene} scene
 * @param {() => void} changed
 */
function mapSelection(scene, changed) {
  const panel = el(".selection", { role: "region", "aria-label": "Selection" });
  const tiles = el("div");
  const total = el("b");
  const rows = () => [...scene.selected].map((i) => scene.map.rows[i]);
  const download = () =>
    source.identify(rows()).then((images) => downloadFileList(images.map((image) => image.id)), tellProblem);
  const clear = () => {
    scene.selected.clear();
    changed();
  };
  refill(
    panel,
    total,
    button("See them", () => tiles.querySelector("a")?.focus(), { "data-key": "s" }),
    button("Download their list", download),
    source.live &&
      tagForm("Tag for the selected images", async (tag) => tagImages(await source.identify(rows()), tag).then(show)),
    button("Clear the selection", clear),
  );

  function update() {
    const chosen = rows();
    const slot = el("div");
    panel.hidden = chosen.length === 0;
    total.textContent = `${countOf(chosen.length, "image")} selected`;
    refill(tiles, chosen.length > 0 && section("Selected images", null, slot));
    /** @param {number} start @param {number} n */
    const pageOf = async (start, n) => ({
      total: chosen.length,
      items: await source.images(chosen.slice(start, start + n)),
    });
    if (chosen.length)
      busyWith(
        growingList("selected", pageOf, el(".tiles"), (image) => tile(image)).then(
          (list) => refill(slot, list),
          tellProblem,
        ),
      );
  }

  update();
  return { panel, tiles, update };
}

/** The tile of the current image, in the corner that it does not lie in. @param {Scene} scene */
function preview(scene) {
  const element = el(".preview", { "aria-live": "polite" });
  let [shown, timer] = [-1, 0];
  async function showTile() {
    const [i, [image]] = [shown, await source.images([scene.map.rows[shown]])];
    if (i !== shown) return;
    element.classList.toggle("right", scene.pointOf(i)[0] < scene.width / 2);
    refill(element, tile(image, null, scene.map.topics[i] >= 0 && styledTitle(topics[scene.map.topics[i]])));
  }
  function update() {
    if (scene.current === shown) return;
    shown = scene.current;
    clearTimeout(timer);
    timer = setTimeout(() => (shown < 0 ? element.replaceChildren() : showTile().catch(tellProblem)), 80);
  }
  return { element, update };
}

/** @param {Query} query */
async function imageMap(query) {
  const list = listQuery(query);
  const scene = sceneOf(await source.map());
  const { colourOf, legend } = await colours(scene.map, colourColumn(), list);
  const canvas = el("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": "Map of the images. Arrow keys go from image to image, Enter opens one, and X selects it.",
  });
  const { draw, recolour } = painter(canvas, scene, colourOf);
  const current = preview(scene);
  const selected = () => {
    selection.update();
    recolour();
  };
  const selection = mapSelection(scene, selected);
  const moved = () => {
    current.update();
    draw();
  };
  /** @param {string} label @param {() => void} act @param {Attributes} [attributes] */
  const tool = (label, act, attributes) =>
    button(
      label,
      () => {
        act();
        moved();
      },
      attributes,
    );
  const selectAll = () => {
    scene.select(scene.within());
    selected();
  };
  const isSelecting = () => lasso.ariaPressed === "true";
  /** @type {HTMLElement} */
  const lasso = button("Lasso", () => lasso.setAttribute("aria-pressed", String(!isSelecting())), {
    "aria-pressed": "false",
    title: "Draw around images to select them. Holding Shift does the same",
  });
  listen(canvas, scene, {
    isSelecting,
    moved,
    selected,
    open: (i) => location.assign(link(`image/${scene.map.rows[i]}`, { of: "nothing" })),
  });
  const resizing = new ResizeObserver(() => {
    if (canvas.clientWidth) scene.resize(canvas.clientWidth, canvas.clientHeight);
    draw();
  });
  resizing.observe(canvas);
  visit.observers.push(resizing);
  const { length } = scene.map.rows;
  return [
    (isFiltered() || Object.keys(list).length > 0) && later(() => light(scene, list).finally(recolour), "Searching…"),
    el(
      ".atlas",
      {},
      canvas,
      current.element,
      el(
        ".tools",
        {},
        tool("+", () => scene.zoomIn(), { "aria-label": "Zoom in" }),
        tool("−", () => scene.zoom(1 / 2), { "aria-label": "Zoom out" }),
        tool("Fit", () => scene.showAll(), { "aria-label": "Show the whole map" }),
        lasso,
        button("Select all in view", selectAll),
      ),
    ),
    el(
      "p.keys.on-screen",
      {},
      keyHint("← ↑ ↓ →", "next image"),
      keyHint("Shift", "with arrows, pan; with a drag, lasso"),
      keyHint("+ − 0", "zoom"),
      keyHint("Enter", "open"),
      keyHint("X", "select"),
    ),
    el(".chips.swatches", {}, legend),
    length < model.nImages &&
      soft(
        `This map has the ${count(length)} of the ${count(model.nImages)} images that the report has room for; `,
        code("pictopics serve"),
        " shows them all.",
      ),
    selection.panel,
    selection.tiles,
  ];
}

async function mergeCandidates() {
  const merges = await source.part("merges");
  const close = merges.filter((step) => step.left.length + step.right.length <= 4 && step.likeness >= 0.3).slice(0, 12);
  /** @param {Parts["merges"][number]} step */
  const candidate = (step) => {
    const some = [...step.left, ...step.right].sort((a, b) => a - b).map(topicNumbered);
    return [
      some.map((topic, i) => [i > 0 && " + ", linkTo(topic)]),
      step.likeness.toFixed(2),
      source.live
        ? button("Merge", () => merge(some), { "aria-label": `Merge ${listOf(numbersOf(some))}` })
        : code(`pictopics edit DIR --merge ${numbersOf(some)}`),
    ];
  };
  return (
    close.length > 0 &&
    section(
      "Candidates to merge",
      "The first steps of the hierarchy of topics, most alike first.",
      table(["Topics", "Likeness", "To merge them"], close.map(candidate)),
    )
  );
}

/** @param {string} _ @param {Query} query */
export function mapView(_, query) {
  const choices = [["", "topic"], ...namesAsOptions(model.filters)];
  return [
    el(
      ".top",
      {},
      el("h1", {}, "Map of the images"),
      model.filters.length > 0 &&
        el(
          ".controls",
          {},
          menu("Colour by", choices, colourColumn(), (colour) => here({ colour })),
        ),
    ),
    soft(
      "Images that are alike lie near each other. ",
      model.nPictures > 0 && "Zoom in to see them. ",
      "A search, a filter or a topic below lights its images.",
    ),
    later(() => imageMap(query), "Laying out the images…"),
    later(mergeCandidates, ""),
  ];
}
