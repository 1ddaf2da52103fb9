// Moving about a map and selecting in it, by mouse, touch and keyboard.

// A pointer that moves less than this many pixels has clicked. A finger may miss a dot by the second.
const CLICK = 5;
const FINGER = 12;
const DIRECTIONS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("#map/scene").Scene} scene
 * @param {{ isSelecting(): boolean, moved(): void, selected(): void, open(i: number): void }} view
 */
export function listen(canvas, scene, view) {
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  let travelled = 0;

  /** @param {MouseEvent} event */
  function pointAt({ clientX, clientY }) {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @param {number} i */
  function toggle(i) {
    if (i >= 0 && !scene.selected.delete(i)) scene.selected.add(i);
    view.selected();
  }

  canvas.onpointerdown = (event) => {
    if (event.button > 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointAt(event));
    const isAlone = pointers.size === 1;
    travelled = isAlone ? 0 : Infinity;
    scene.lasso = isAlone && (event.shiftKey || view.isSelecting()) ? [pointAt(event)] : [];
  };

  canvas.onpointermove = (event) => {
    const [point, before] = [pointAt(event), pointers.get(event.pointerId)];
    if (before) {
      const [across, down] = [point[0] - before[0], point[1] - before[1]];
      const [other] = [...pointers].filter(([id]) => id !== event.pointerId).map(([, each]) => each);
      /** @param {number[]} each */
      const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      pointers.set(event.pointerId, point);
      travelled += Math.hypot(across, down);
      if (scene.lasso.length) scene.lasso.push(point);
      else scene.pan(across / pointers.size, down / pointers.size);
      if (other) scene.zoom(apart(point) / apart(before), [(point[0] + other[0]) / 2, (point[1] + other[1]) / 2]);
    } else scene.current = scene.at(point, CLICK);
    view.moved();
  };

  // A finger cannot hover, so its tap shows the image's tile, which opens it.
  canvas.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const isFinger = event.pointerType === "touch";
    const i = scene.at(pointAt(event), isFinger ? FINGER : CLICK);
    if (scene.lasso.length) {
      scene.closeLasso();
      toggle(travelled < CLICK ? i : -1);
    } else if (travelled < CLICK) {
      scene.current = i;
      if (i >= 0 && !isFinger) view.open(i);
    }
    view.moved();
  };

  canvas.onpointerleave = (event) => {
    if (event.pointerType === "mouse") scene.current = -1;
    view.moved();
  };

  canvas.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    scene.lasso = [];
    view.moved();
  };

  canvas.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
    const turn = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    scene.zoom(2 ** (-Math.min(Math.max(turn, -300), 300) / 300), pointAt(event));
    view.moved();
  };

  canvas.onkeydown = (event) => {
    const { key } = event;
    const centre = scene.current < 0 ? undefined : scene.pointOf(scene.current);
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [across, down] = DIRECTIONS.get(key) ?? [];
    if (DIRECTIONS.has(key) && event.shiftKey) scene.pan((-across * scene.width) / 4, (-down * scene.height) / 4);
    else if (DIRECTIONS.has(key)) scene.step([across, down]);
    else if (["+", "=", "-"].includes(key)) scene.zoom(key === "-" ? 1 / 1.6 : 1.6, centre);
    else if (key === "0") scene.showAll();
    else if (key === "x" || key === " ") toggle(scene.current);
    else if (key === "Enter" && centre) view.open(scene.current);
    else return;
    event.preventDefault();
    event.stopPropagation();
    view.moved();
  };
}
