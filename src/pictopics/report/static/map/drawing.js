// Drawing a map: as a pixel for each image, as dots, or as thumbnails, with the topics' names above.

import { el } from "#core/dom";
import { model, nameOf, topics } from "#core/model";
import { thumbnailLoader, thumbnailOf } from "#map/thumbnails";

// From so many pixels a cell, an image is a dot, and then a thumbnail. A few images are dots at any size.
const DOTS_FROM = 9;
const FEW_IMAGES = 5000;
const THUMBNAILS_FROM = 26;
// So few lit images would be lost among the others, and under the names.
const FEW_LIT = 3000;
const UNLIT = 0.14;
const LONGEST_NAME = 28;

/**
 * `draw` paints the scene in the next frame. `recolour` must follow a change to what is lit or selected.
 * @param {HTMLCanvasElement} canvas
 * @param {import("#map/scene").Scene} scene
 * @param {(i: number) => number[]} colourOf
 */
export function painter(canvas, scene, colourOf) {
  const { map } = scene;
  const pen = canvas.getContext("2d");
  // A pan of a large map is then one call, however many images it has.
  const pixels = el("canvas", { width: scene.columns, height: scene.lines });
  const want = thumbnailLoader(draw, () => canvas.isConnected);
  /** @param {number[]} label */
  const weight = ([column]) => topics[column].share - +topics[column].background;
  const labels = [...map.labels].sort((a, b) => weight(b) - weight(a));
  /** @type {number[]} */
  let fewLit = [];
  let isDue = false;
  let [ink, paper, accent] = ["", "", ""];

  function recolour() {
    const data = new ImageData(scene.columns, scene.lines);
    const some = scene.selected.size > 0;
    for (let i = 0; i < map.x.length; i++) {
      const at = 4 * (map.y[i] * scene.columns + map.x[i]);
      data.data.set(colourOf(i), at);
      data.data[at + 3] = 255 * (scene.selected.has(i) ? 1 : !scene.isLit(i) ? UNLIT : some ? 0.4 : 1);
    }
    pixels.getContext("2d").putImageData(data, 0, 0);
    fewLit = scene.lit ? [...map.x.keys()].filter((i) => scene.lit[i]) : [];
    if (fewLit.length > FEW_LIT) fewLit = [];
    draw();
  }

  /** @param {number} i @param {number} radius */
  function dot(i, radius) {
    const [x, y] = scene.pointOf(i);
    pen.fillStyle = `rgb(${colourOf(i)})`;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (scene.selected.has(i)) pen.stroke();
  }

  /** @param {number} i @param {ImageBitmap} bitmap */
  function thumbnail(i, bitmap) {
    const [x, y] = scene.pointOf(i);
    const edge = Math.min(scene.scale / 22, 3.5);
    const fitted = (0.97 * scene.scale - 2 * edge) / Math.max(bitmap.width, bitmap.height);
    const [w, h] = [bitmap.width * fitted, bitmap.height * fitted];
    const box = /** @type {const} */ ([x - w / 2 - edge, y - h / 2 - edge, w + 2 * edge, h + 2 * edge]);
    pen.fillStyle = `rgb(${colourOf(i)})`;
    if (scene.isLit(i)) pen.fillRect(...box);
    pen.drawImage(bitmap, x - w / 2, y - h / 2, w, h);
    if (scene.selected.has(i)) pen.strokeRect(...box);
  }

  function images() {
    const { scale } = scene;
    const hasPictures = scale >= THUMBNAILS_FROM && model.nPictures > 0;
    const arePixels = scale < DOTS_FROM && map.x.length > FEW_IMAGES;
    const shown = arePixels ? [] : scene.within();
    Object.assign(pen, { strokeStyle: ink, lineWidth: Math.min(Math.max(scale / 9, 1), 5) });
    if (arePixels) {
      const [left, top] = scene.point(-0.5, -0.5);
      pen.imageSmoothingEnabled = scale < 2;
      pen.drawImage(pixels, left, top, scene.columns * scale, scene.lines * scale);
      pen.imageSmoothingEnabled = true;
    }
    for (const i of shown) {
      const bitmap = hasPictures && thumbnailOf(map.rows[i]);
      pen.globalAlpha = scene.isLit(i) || scene.selected.has(i) ? 1 : UNLIT;
      bitmap ? thumbnail(i, bitmap) : dot(i, Math.min(0.44 * scale, 14));
    }
    pen.globalAlpha = 1;
    /** @param {number} i */
    const urgency = (i) => 1e6 * +scene.isLit(i) - Math.hypot(map.x[i] - scene.x, map.y[i] - scene.y);
    const wanted = hasPictures ? shown.sort((a, b) => urgency(a) - urgency(b)) : [];
    want(
      wanted.map((i) => map.rows[i]),
      scale * devicePixelRatio,
    );
  }

  // A name that would cover that of a larger topic waits for a closer view.
  function names() {
    const size = scene.width < 600 ? 11 : 13;
    Object.assign(pen, { font: `600 ${size}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
    /** @type {number[][]} */
    const taken = [];
    for (const [column, ...cell] of labels) {
      const name = scene.width < 600 ? nameOf(topics[column]).split(", ")[0] : nameOf(topics[column]);
      const text = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
      const [w, h] = [pen.measureText(text).width + 10, size + 6];
      const [centre, y] = scene.point(cell[0], cell[1]);
      const x = Math.min(Math.max(centre, w / 2), scene.width - w / 2);
      const covers = taken.some(([a, b, other]) => 2 * Math.abs(a - x) < w + other && Math.abs(b - y) < h);
      if (covers || centre < 0 || centre > scene.width) continue;
      taken.push([x, y, w]);
      Object.assign(pen, { fillStyle: paper, globalAlpha: 0.82 });
      pen.beginPath();
      pen.roundRect(x - w / 2, y - h / 2, w, h, 5);
      pen.fill();
      Object.assign(pen, { fillStyle: ink, globalAlpha: 1 });
      pen.fillText(text, x, y + 0.5);
    }
  }

  function marks() {
    if (scene.scale < THUMBNAILS_FROM)
      for (const i of fewLit) dot(i, Math.max(0.44 * scene.scale, fewLit.length < 300 ? 4 : 2));
    Object.assign(pen, { strokeStyle: accent, lineWidth: 2.5 });
    pen.beginPath();
    for (const [x, y] of scene.lasso) pen.lineTo(x, y);
    pen.closePath();
    if (scene.current >= 0) {
      const [[x, y], side] = [scene.pointOf(scene.current), Math.max(scene.scale, 10) + 2];
      pen.rect(x - side / 2, y - side / 2, side, side);
    }
    pen.stroke();
  }

  function draw() {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      if (!(canvas.isConnected && scene.scale)) return;
      const style = getComputedStyle(canvas);
      [ink, paper, accent] = ["--ink", "--card", "--accent"].map((name) => style.getPropertyValue(name));
      const [width, height] = [scene.width, scene.height].map((side) => Math.round(side * devicePixelRatio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      pen.clearRect(0, 0, scene.width, scene.height);
      images();
      names();
      marks();
      canvas.dataset.shows = scene.scale < THUMBNAILS_FROM || !model.nPictures ? "dots" : "thumbnails";
    });
  }

  recolour();
  return { draw, recolour };
}
