// Every page: forms post in the background, so that a refusal loses nothing that was typed.

import { change, fragment, isShortcut, pause, request } from "./api.js";

const toast = document.querySelector("#toast");
const [undo, dismiss] = toast.querySelectorAll("button");
const POLL_MS = 2000;
let busy = false;

async function submit(address, fields) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  const done = await change(address, fields);
  busy = false;
  document.body.ariaBusy = "false";
  if (!done) return;
  if (done.message) sessionStorage.done = JSON.stringify(done);
  if (done.location) location.assign(done.location);
  else location.reload();
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  submit(event.target.action, new FormData(event.target, event.submitter));
});

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-back]")) history.back();
});

// A key presses the first visible button that is labelled with it, in the focused viewer if any.
document.addEventListener("keydown", (event) => {
  const key = event.key === "=" ? "+" : event.key.toLowerCase();
  if (!isShortcut(event) || (event.repeat && !"+-".includes(key))) return;
  const scope = event.target.closest(".viewer") ?? document;
  const buttons = [scope, document].flatMap((within) => [...within.querySelectorAll("[data-key]")]);
  buttons.find((button) => button.dataset.key === key && button.checkVisibility())?.click();
});

if (sessionStorage.done) {
  const done = JSON.parse(sessionStorage.done);
  delete sessionStorage.done;
  toast.firstElementChild.textContent = done.message;
  toast.hidden = false;
  undo.hidden = !done.undo;
  undo.onclick = () => submit(done.undo);
  dismiss.onclick = () => (toast.hidden = true);
}

// Asks for a page again and again while this one is in view.
async function poll(url, use) {
  await pause(POLL_MS);
  if (!document.hidden) await request(url).then(fragment).then(use, () => {});
  poll(url, use);
}

for (const live of document.querySelectorAll("[data-live]")) {
  poll(live.dataset.live, (fresh) => {
    if (fresh.textContent.trim() === live.textContent.trim()) return;
    const controls = () => [...live.querySelectorAll("a, button")];
    const focused = controls().indexOf(document.activeElement);
    live.replaceChildren(fresh);
    controls()[focused]?.focus({ preventScroll: true });
  });
}

if (document.querySelector("[data-reload]")) {
  poll(location, (fresh) => {
    if (!fresh.querySelector("[data-reload]")) document.querySelector("main").replaceWith(fresh.querySelector("main"));
  });
}
