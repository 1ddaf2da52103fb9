// What a map shows and where it looks: the images' cells, the camera, and what is selected.

const CLOSEST = 220;
const WIDEST_DOT = 64;

export class Scene {
  /** An image is known here by its place in the arrays of `map`. @param {ImageMap} map */
  constructor(map) {
    this.map = map;
    this.columns = map.x.reduce((a, b) => Math.max(a, b)) + 1;
    this.lines = map.y.reduce((a, b) => Math.max(a, b)) + 1;
    this.grid = new Int32Array(this.columns * this.lines).fill(-1);
    for (let i = 0; i < map.x.length; i++) this.grid[map.y[i] * this.columns + map.x[i]] = i;
    // The window in pixels, the cell at its centre, and the pixels of a cell.
    this.width = this.height = 0;
    this.x = this.y = this.scale = 0;
    /** @type {Set<number>} */
    this.selected = new Set();
    /** 1 for the images that pass the filter and the search, if there is either. @type {Uint8Array | null} */
    this.lit = null;
    /** The image under the pointer, or the keyboard's. */
    this.current = -1;
    /** @type {number[][]} */
    this.lasso = [];
  }

  get farthest() {
    return Math.min(this.width / (this.columns + 2), this.height / (this.lines + 2), WIDEST_DOT);
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    const wasWhole = this.scale <= this.farthest;
    Object.assign(this, { width, height });
    if (wasWhole) this.showAll();
  }

  showAll() {
    Object.assign(this, { x: (this.columns - 1) / 2, y: (this.lines - 1) / 2, scale: this.farthest });
  }

  /** @param {number} across @param {number} down */
  pan(across, down) {
    this.x = Math.min(Math.max(this.x - across / this.scale, 0), this.columns - 1);
    this.y = Math.min(Math.max(this.y - down / this.scale, 0), this.lines - 1);
  }

  /** What lies at the point stays there. @param {number} factor @param {number[]} [point] */
  zoom(factor, point) {
    const [left, top] = point ?? [this.width / 2, this.height / 2];
    const scale = Math.min(Math.max(this.scale * factor, this.farthest), CLOSEST);
    const gained = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((left - this.width / 2) * gained, (top - this.height / 2) * gained);
  }

  /** The middle of the window may be empty, so this closes in on the lit image that is nearest to it. */
  zoomIn() {
    const lit = this.within().filter((i) => this.isLit(i));
    const nearest = this.nearest(lit, [this.width / 2, this.height / 2]);
    if (nearest >= 0) [this.x, this.y] = [this.map.x[nearest], this.map.y[nearest]];
    this.zoom(2);
  }

  /** The point of the window at which a cell's centre lies. @param {number} x @param {number} y */
  point(x, y) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 + (y - this.y) * this.scale];
  }

  /** @param {number} i */
  pointOf(i) {
    return this.point(this.map.x[i], this.map.y[i]);
  }

  /** @param {number} i */
  isLit(i) {
    return !this.lit || this.lit[i] === 1;
  }

  /** The images in a box of the window, by default all of it. */
  within([left, top, right, bottom] = [0, 0, this.width, this.height]) {
    /** @param {number} pixels @param {number} centre @param {number} side @param {number} cells */
    const cell = (pixels, centre, side, cells) =>
      Math.min(Math.max(Math.round(centre + (pixels - side / 2) / this.scale), -1), cells);
    const [x0, x1] = [left, right].map((each) => cell(each, this.x, this.width, this.columns));
    const [y0, y1] = [top, bottom].map((each) => cell(each, this.y, this.height, this.lines));
    const found = [];
    for (let y = Math.max(y0, 0); y <= Math.min(y1, this.lines - 1); y++)
      for (let x = Math.max(x0, 0); x <= Math.min(x1, this.columns - 1); x++)
        if (this.grid[y * this.columns + x] >= 0) found.push(this.grid[y * this.columns + x]);
    return found;
  }

  /** The image of least `cost` from a point, or -1. @param {number[]} some @param {number[]} from */
  nearest(some, [left, top], cost = Math.hypot) {
    let [best, least] = [-1, Infinity];
    for (const i of some) {
      const [x, y] = this.pointOf(i);
      if (cost(x - left, y - top) < least) [best, least] = [i, cost(x - left, y - top)];
    }
    return best;
  }

  /** The image at a point or within `reach` pixels of it. One that is lit comes first. @param {number[]} point */
  at([x, y], reach = 0) {
    const near = this.within([x - reach, y - reach, x + reach, y + reach]);
    const lit = near.filter((i) => this.isLit(i));
    return this.nearest(lit.length ? lit : near, [x, y]);
  }

  /** Make the next lit image in a direction the current one, and bring it into view. @param {number[]} direction */
  step([across, down]) {
    const lit = [...this.map.x.keys()].filter((i) => this.isLit(i));
    /** @param {number} x @param {number} y */
    const ahead = (x, y) =>
      x * across + y * down > 1e-6 ? x * across + y * down + 2 * Math.abs(x * down - y * across) : Infinity;
    const next =
      this.current < 0
        ? this.nearest(lit, [this.width / 2, this.height / 2])
        : this.nearest(lit, this.pointOf(this.current), ahead);
    if (next < 0) return;
    this.current = next;
    const [x, y] = this.pointOf(next);
    /** @param {number} at @param {number} side */
    const inwards = (at, side) => Math.min(Math.max(at, this.scale), side - this.scale) - at;
    this.pan(inwards(x, this.width), inwards(y, this.height));
  }

  /** Those that are not lit cannot be selected in bulk. @param {number[]} some */
  select(some) {
    for (const i of some) if (this.isLit(i)) this.selected.add(i);
  }

  /** Select the images that the lasso surrounds, by the even-odd rule, and put it away. */
  closeLasso() {
    const { lasso } = this;
    /** For each line of cells, where the lasso crosses it. @type {Map<number, number[]>} */
    const crossings = new Map();
    this.select(
      this.within().filter((i) => {
        const [x, y] = this.pointOf(i);
        if (!crossings.has(y))
          crossings.set(
            y,
            lasso.flatMap(([x0, y0], n) => {
              const [x1, y1] = lasso.at(n - 1);
              return y0 > y !== y1 > y ? [x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)] : [];
            }),
          );
        return crossings.get(y).filter((each) => each < x).length % 2 === 1;
      }),
    );
    this.lasso = [];
  }
}
