// Drawing a box on a photo. The form's four numbers are the box; dragging fills them in.

const FIELDS = ["x", "y", "width", "height"];
let start = null;

function pointer(event, frame) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const point = [(event.clientX - left) / width, (event.clientY - top) / height];
  return point.map((value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)));
}

function draw() {
  const { elements } = document.querySelector("#box");
  for (const name of FIELDS) document.querySelector("#drawn").setAttribute(name, `${Math.max(elements[name].value, 0)}%`);
}

document.addEventListener("pointerdown", (event) => {
  const frame = event.target.closest(".frame");
  if (!frame || !document.querySelector("#box")) return;
  event.preventDefault();
  start = pointer(event, frame);
  frame.setPointerCapture(event.pointerId);
});

document.addEventListener("pointermove", (event) => {
  if (!event.target.matches?.(".frame") || !event.target.hasPointerCapture(event.pointerId)) return;
  const [x, y] = pointer(event, event.target);
  const box = [Math.min(x, start[0]), Math.min(y, start[1]), Math.abs(x - start[0]), Math.abs(y - start[1])];
  FIELDS.forEach((name, i) => (document.querySelector("#box").elements[name].value = box[i] / 10));
  draw();
});

document.addEventListener("input", (event) => event.target.closest("#box") && draw());
