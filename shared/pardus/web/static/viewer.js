// Two views of a coat that zoom and move together, following the matched spots.

import { isShortcut } from "./api.js";

const MAX_ZOOM = 10;
const viewers = new WeakMap();

class Viewer {
  constructor(element) {
    this.element = element;
    this.zoom = 1;
    this.panes = [...element.querySelectorAll("figure > svg")].map((svg) => {
      const { width, height } = svg.viewBox.baseVal;
      const spots = [...svg.querySelectorAll("circle")].map((spot) => [
        spot.cx.baseVal.value / width,
        spot.cy.baseVal.value / height,
      ]);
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
    const factor = { "+": 1.5, "-": 1 / 1.5, 0: 0.01 }[button.dataset.key];
    if (factor) return this.zoomAbout(first, first.centre, factor);
    const blink = button.dataset.key === "b";
    button.ariaPressed = this.element.classList.toggle(blink ? "blinking" : "marked");
    const overlay = first.svg.querySelector(".overlay");
    if (blink) overlay.setAttribute("href", overlay.dataset.source);
  }
}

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

let grip = null;
onPane("wheel", (event, viewer, pane, point) => {
  if (event.deltaY > 0 && viewer.zoom === 1) return; // Let the page scroll.
  event.preventDefault();
  viewer.zoomAbout(pane, point, Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.003)));
});
onPane("dblclick", (_, viewer, pane, point) => viewer.zoomAbout(pane, point, viewer.zoom > 1 ? 0.01 : 3));
onPane("pointerdown", (event, _, pane, point) => {
  grip = point;
  pane.svg.setPointerCapture(event.pointerId);
});
onPane("pointermove", (event, viewer, pane, point) => {
  if (pane.svg.hasPointerCapture(event.pointerId)) viewer.pan(pane, [grip[0] - point[0], grip[1] - point[1]]);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".tools button");
  if (button) viewerOf(button).press(button);
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const viewer = viewerOf([...document.querySelectorAll(".viewer.zoomed")].find((v) => v.checkVisibility()));
  if (!step || !viewer || !isShortcut(event)) return;
  event.preventDefault();
  viewer.pan(viewer.panes[0], step.map((n) => (0.15 * n) / viewer.zoom));
});
