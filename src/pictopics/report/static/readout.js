// Reading a chart's points with the mouse or the keys. A chart is one stop for Tab, and the arrow keys move within it.

function readoutLines(point, { format }) {
  const { value, low, high, size, small, detail } = point;
  return [
    `${labelText(point)}: ${format(value)}`, low != null && `${interval()} ${format(low)} to ${format(high)}`,
    size != null && countOf(size, "image"), detail, small && tooFew(),
  ].flat().filter(Boolean);
}

const readout = document.body.appendChild(el("div", { id: "readout", "aria-live": "polite" }));
let readAt = null;

// The readout goes above `mark`, or below it at the top of the window.
function placeReadout() {
  if (!readAt?.isConnected) return hideReadout();
  const { left, width, top, bottom } = readAt.getBoundingClientRect(), own = readout.getBoundingClientRect();
  readout.style.left = `${Math.max(4, Math.min(left + width / 2 - own.width / 2, document.documentElement.clientWidth - own.width - 4))}px`;
  readout.style.top = `${top > own.height + 16 ? top - own.height - 8 : bottom + 8}px`;
}

function showReadout(point, about, mark) {
  const [first, ...rest] = readoutLines(point, about);
  refill(readout, el("b", {}, first), rest.map((line) => el("div", {}, line)), point.href && el(".hint", {}, `Click or Enter opens ${about.opens}`));
  readAt = mark;
  placeReadout();
}

function hideReadout() {
  readAt = null;
  readout.replaceChildren();
}

addEventListener("scroll", placeReadout, { passive: true });
addEventListener("popstate", hideReadout);
addEventListener("keydown", ({ key }) => key === "Escape" && hideReadout());

// The place among `n` to which a key moves from `at`, or undefined for any other key.
function placeAfterKey(event, at, n, back, forward) {
  const to = new Map([[back, at - 1], [forward, at + 1], ["Home", 0], ["End", n - 1]]).get(event.key);
  if (to == null || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  event.stopPropagation();
  return Math.min(Math.max(to, 0), n - 1);
}

function readRows(elements, rows, about) {
  elements.find((element) => element.hasAttribute("tabindex"))?.setAttribute("tabindex", 0);
  elements.forEach((element, i) => {
    if (!element.hasAttribute("tabindex")) return;
    const read = () => showReadout(rows[i], about, element.querySelector(".range b"));
    fill(element, {
      onpointermove: read, onfocus: read, onpointerleave: hideReadout, onblur: hideReadout,
      onkeydown: (event) => elements[placeAfterKey(event, i, rows.length, "ArrowUp", "ArrowDown")]?.focus(),
    }, []);
  });
}

// `plot` links to the point being read. `nearest` finds a pointer's point, and `mark` returns the cursor, moved to one.
function readPoints(plot, points, about, nearest, mark) {
  let at = 0;
  const read = (to) => {
    if (to == null) return;
    const point = points[at = to];
    if (point.href) plot.href = point.href;
    showReadout(point, about, mark(point));
  };
  mark(points[0]);
  fill(plot, {
    href: points[0].href, draggable: "false", onfocus: () => read(at), onpointerleave: hideReadout, onblur: hideReadout,
    onpointermove: (event) => read(nearest(event)), onpointerdown: (event) => read(nearest(event)),
    onkeydown: (event) => read(placeAfterKey(event, at, points.length, "ArrowLeft", "ArrowRight")),
  }, []);
}
