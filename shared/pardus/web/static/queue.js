// The queue. The next questions wait in the page with their pictures loaded, so an answer shows
// the next at once and is saved behind it. They share no flank, so none can settle another.

import { change, explain, fragment, request, root } from "./api.js";

const queue = document.querySelector("#queue");
const undo = document.querySelector("#undo");
const answered = []; // each a question, with the words for its answer and how to undo it
let waiting = Number(queue.firstElementChild.dataset.waiting);
let work = Promise.resolve(); // Requests go one at a time, in the order of the key presses.
let presses = 0;
let unsaved = 0;

function draw() {
  const question = queue.firstElementChild;
  document.querySelector("#finished").hidden = Boolean(question || unsaved || waiting);
  for (const button of document.querySelectorAll("[data-answer]")) button.disabled = !question;
  undo.disabled = !(answered.length + unsaved);
  const state = unsaved ? "saving…" : `${waiting.toLocaleString("en")} left`;
  document.querySelector("#tally").textContent = `${answered.length} answered, ${state}`;
  document.querySelector("#last").textContent = answered.at(-1)?.message ?? "";
}

function enqueue(step) {
  const press = ++presses;
  unsaved++;
  draw();
  work = work
    .then(step)
    .finally(() => unsaved--)
    .then(() => press === presses && refill(press))
    .catch(explain)
    .then(draw);
}

async function refill(press) {
  const shown = queue.firstElementChild;
  const besides = shown ? `besides=${shown.dataset.first}&besides=${shown.dataset.second}` : "";
  const fresh = (await fragment(await request(`${root}/queue/next?${besides}`))).querySelector("div");
  if (press !== presses) return; // It may hold a question that has been answered since.
  const next = [...fresh.children].map((question) => document.getElementById(question.id) ?? question);
  waiting = Number(fresh.dataset.waiting);
  for (const stale of [...queue.children]) if (stale !== shown) stale.remove();
  queue.append(...next);
}

for (const button of document.querySelectorAll("[data-answer]")) {
  button.onclick = () => {
    const question = queue.firstElementChild;
    const verdict = question.dataset[button.dataset.answer];
    // An answer is about the views that are shown; "can't tell" also gives up on those asked.
    const { first, second } = (verdict === "unsure" ? question : question.querySelector(".viewer")).dataset;
    question.remove();
    enqueue(async () => {
      const done = await change(`${root}/answer`, { first, second, verdict });
      if (done) answered.push({ question, ...done });
      else queue.replaceChildren(); // The refill asks it again, unless it has been settled.
    });
  };
}

undo.onclick = () =>
  enqueue(async () => {
    const last = answered.pop();
    if (last && (await change(last.undo))) queue.replaceChildren(last.question);
  });

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
queue.replaceChildren(...queue.firstElementChild.children);
draw();
work = refill(presses).catch(explain).then(draw);
