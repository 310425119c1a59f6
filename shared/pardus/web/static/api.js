// Talking to the server, and telling the person what came of it.

export const root = document.body.dataset.root;
const csrf = document.querySelector("meta[name=csrf]").content;
const dialog = document.querySelector("#problem");

// Resolves to a good response, or throws an Error that carries the server's fields.
export async function request(url, body) {
  const options = body ? { method: "POST", body, headers: { "X-CSRF-Token": csrf } } : {};
  const response = await fetch(url, options).catch(() => {
    throw new Error("Pardus does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { status } = response;
  const problem = await response.json().catch(() => ({ error: `the server failed (${status})` }));
  throw Object.assign(new Error(problem.error), problem, { status });
}

// Posts a change, and offers to replace what it contradicts. Resolves to null if it was not made.
export async function change(address, fields = {}) {
  const url = new URL(address, location);
  for (;;) {
    try {
      return await (await request(url, new URLSearchParams(fields))).json();
    } catch (problem) {
      if (!(await explain(problem))) return null;
      url.searchParams.set("replace", problem.token);
    }
  }
}

// Resolves to true if the person chooses to replace the earlier decisions.
export function explain({ message, earlier = [], token }) {
  const [keep, replace] = dialog.querySelectorAll("button");
  dialog.querySelector("h2").textContent = earlier.length ? "A conflict" : "That did not work";
  dialog.querySelector("p").textContent = message;
  dialog.querySelector("ul").replaceChildren(...earlier.map((line) => element("li", line)));
  keep.textContent = token ? "Keep the earlier decisions" : "Close";
  replace.hidden = !token;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "replace"), { once: true }),
  );
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// Parses HTML that the server rendered, and so has escaped.
export async function fragment(response) {
  return document.createRange().createContextualFragment(await response.text());
}

// Whether a key press is meant as a shortcut, and not as typing or for the browser.
export function isShortcut(event) {
  const typing = event.target.closest("input:not([type=file], [type=checkbox]), select, textarea");
  return !(typing || dialog.open || event.ctrlKey || event.metaKey || event.altKey);
}
