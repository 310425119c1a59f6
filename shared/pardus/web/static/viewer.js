// Two views of a coat that zoom and move together, following the matched spots.

import { explain, fragment, isShortcut, request, root } from "./api.js";

const MAX_ZOOM = 10;
const viewers = new WeakMap();

class Viewer {
  constructor(element) {
    this.element = element;
    this.zoom = 1;
    const matched = JSON.parse(element.dataset.spots);
    this.panes = [...element.querySelectorAll("figure > svg")].map((svg, i) => {
      const { width, height } = svg.viewBox.baseVal;
      const spots = matched.map((spot) => spot.slice(2 * i, 2 * i + 2));
      return { svg, size: [width, height], spots, centre: [0.5, 0.5] };
    });
  }

  // Centres one pane on a point, in fractions, and the other on the same part of the coat.
  look(pane, centre, zoom) {
    this.zoom = Math.min(Math.max(zoom, 1), MAX_ZOOM);
    const other = this.panes.find((each) => each !== pane);
    this.show(pane, centre);
    let total = 1e-9;
    const shift = [0, 0];
    pane.spots.forEach((spot, i) => {
      const weight = 1 / (Math.hypot(spot[0] - pane.centre[0], spot[1] - pane.centre[1]) + 0.03) ** 4;
      total += weight;
      for (const axis of [0, 1]) shift[axis] += weight * (other.spots[i][axis] - spot[axis]);
    });
    this.show(other, pane.centre.map((value, axis) => value + shift[axis] / total));
  }

  show(pane, centre) {
    const half = 0.5 / this.zoom;
    pane.centre = centre.map((value) => Math.min(Math.max(value, half), 1 - half));
    const corner = pane.centre.map((value, axis) => (value - half) * pane.size[axis]);
    pane.svg.setAttribute("viewBox", [...corner, ...pane.size.map((n) => n / this.zoom)].join(" "));
    this.element.classList.toggle("zoomed", this.zoom > 1);
    const image = pane.svg.querySelector("[data-sharp]");
    if (image && this.zoom > 1) {
      const sharp = image.cloneNode(); // laid over the first, which shows until this has loaded
      sharp.setAttribute("href", image.dataset.sharp);
      for (const each of [image, sharp]) delete each.dataset.sharp;
      image.after(sharp);
    }
  }

  zoomAbout(pane, point, factor) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), MAX_ZOOM);
    this.look(pane, point.map((at, axis) => at + ((pane.centre[axis] - at) * this.zoom) / zoom), zoom);
  }

  pan(pane, by) {
    this.look(pane, pane.centre.map((value, axis) => value + by[axis]), this.zoom);
  }

  press(button) {
    const [first] = this.panes;
    const { key, look, view, end } = button.dataset;
    if (view) {
      this.swap(end, view).catch(explain);
    } else if (look) {
      document.body.classList.toggle(look); // It holds for the pairs that follow too.
      showLooks();
    } else if (key === "b") {
      button.ariaPressed = this.element.classList.toggle("blinking");
      const overlay = first.svg.querySelector(".overlay");
      overlay.setAttribute("href", overlay.dataset.source);
    } else {
      this.zoomAbout(first, first.centre, { "+": 1.5, "-": 1 / 1.5, 0: 0.01 }[key]);
    }
  }

  // Puts another view of one animal in its pane, with the spots that this one matches.
  async swap(end, view) {
    const { first, second } = this.element.dataset;
    const page = await fragment(await request(`${root}/pair?${new URLSearchParams({ first, second, [end]: view })}`));
    const [fresh, focused] = [page.firstElementChild, this.element.contains(document.activeElement)];
    this.element.replaceWith(fresh);
    if (focused) fresh.querySelector(`[data-end=${end}]`)?.focus();
  }
}

function showLooks() {
  for (const button of document.querySelectorAll("[data-look]")) {
    button.ariaPressed = document.body.classList.contains(button.dataset.look);
  }
}

showLooks();
new MutationObserver(showLooks).observe(document.querySelector("main"), { childList: true, subtree: true });

function viewerOf(node) {
  const element = node?.closest(".viewer");
  if (element && !viewers.has(element)) viewers.set(element, new Viewer(element));
  return viewers.get(element);
}

// Calls `handle` for events on a picture, with where the pointer is in that picture's fractions.
function onPane(type, handle) {
  const listener = (event) => {
    const viewer = viewerOf(event.target);
    const pane = viewer?.panes.find(({ svg }) => svg.contains(event.target));
    if (!pane) return;
    const toPane = pane.svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPane);
    handle(event, viewer, pane, [x / pane.size[0], y / pane.size[1]]);
  };
  document.addEventListener(type, listener, { passive: false });
}

const grips = new Map(); // the point of the coat under each finger
onPane("wheel", (event, viewer, pane, point) => {
  if (event.deltaY > 0 && viewer.zoom === 1) return; // Let the page scroll.
  event.preventDefault();
  viewer.zoomAbout(pane, point, Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.003)));
});
onPane("dblclick", (_, viewer, pane, point) => viewer.zoomAbout(pane, point, viewer.zoom > 1 ? 0.01 : 3));
onPane("pointerdown", (event, _, pane, point) => {
  if (event.isPrimary) grips.clear();
  grips.set(event.pointerId, point);
  pane.svg.setPointerCapture(event.pointerId);
});
onPane("pointerup", (event) => grips.delete(event.pointerId));
onPane("pointermove", (event, viewer, pane, point) => {
  const grip = pane.svg.hasPointerCapture(event.pointerId) && grips.get(event.pointerId);
  if (!grip) return;
  const other = [...grips.values()].find((each) => each !== grip);
  const span = (from) => Math.hypot(...from.map((at, axis) => (at - other[axis]) * pane.size[axis])) || 1;
  if (other) viewer.zoomAbout(pane, other, span(point) / span(grip));
  else viewer.pan(pane, [grip[0] - point[0], grip[1] - point[1]]);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".viewer button");
  if (button) viewerOf(button).press(button);
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const viewer = viewerOf([...document.querySelectorAll(".viewer.zoomed")].find((v) => v.checkVisibility()));
  if (!step || !viewer || !isShortcut(event)) return;
  event.preventDefault();
  viewer.pan(viewer.panes[0], step.map((n) => (0.15 * n) / viewer.zoom));
});
