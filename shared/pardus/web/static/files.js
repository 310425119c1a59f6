// Files that are dropped on the page or chosen: photos to add, a photo to ask about, a table.

import { element, fragment, pause, request, root } from "./api.js";

const zone = document.querySelector("[data-drop]");
const input = zone?.querySelector("input");
const output = document.querySelector("#dropped");
const AT_ONCE = 3;
const BUSY = [429, 503];
const BUSY_MS = 3000;
let work = Promise.resolve();
let sending = false;

const send = (to, { path, file }) => request(`${root}/${to}?${new URLSearchParams({ path })}`, file);

// A server with a full backlog, or one that is restarting, is waited for.
function deliver(photo) {
  return send("upload", photo).catch((problem) => {
    if (!BUSY.includes(problem.status)) throw problem;
    return pause(BUSY_MS).then(() => deliver(photo));
  });
}

const handlers = {
  async upload(files) {
    const suffixes = input.accept.split(",");
    const isPhoto = ({ path }) => !/(^|\/)\./.test(path) && suffixes.some((s) => path.toLowerCase().endsWith(s));
    const photos = files.filter(isPhoto);
    const [status, problems] = [element("p", ""), element("ul", "")];
    const skipped = files.length - photos.length;
    let sent = 0;
    const tell = () => {
      status.textContent = `Sent ${sent} of ${photos.length} photos.`;
      if (skipped) status.textContent += ` Files skipped as not photos: ${skipped}.`;
    };
    output.append(status, problems);
    tell();
    status.scrollIntoView({ block: "nearest" });
    const remaining = photos.values();
    const lane = async () => {
      for (const photo of remaining) {
        await deliver(photo).then(
          () => sent++,
          (problem) => problems.append(element("li", `${photo.path} was not sent: ${problem.message}`)),
        );
        tell();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
  },

  async search(files) {
    output.replaceChildren(element("p", "Looking for the animal, and comparing it…"));
    output.replaceChildren(await fragment(await send("search", only(files))));
    output.scrollIntoView();
  },

  async deployments(files) {
    const { notes } = await (await send("deployments", only(files))).json();
    document.querySelector("#stations").textContent = "The new table is in use.";
    for (const hint of document.querySelectorAll(".needs")) hint.remove();
    for (const button of document.querySelectorAll("main button:disabled")) button.disabled = false;
    output.replaceChildren(...notes.map((note) => element("p", note)));
  },
};

function only(files) {
  if (files.length !== 1) throw new Error("drop one file here, please");
  return files[0];
}

function take(files) {
  work = work.then(async () => {
    sending = true;
    try {
      await handlers[zone.dataset.drop](await files);
    } catch (problem) {
      output.replaceChildren(Object.assign(element("p", problem.message), { className: "card warning sentence" }));
    }
    sending = false;
  });
}

// Lists a dropped file, or all below a dropped folder, with the paths that they have there.
async function walk(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const child of batch) found.push(await walk(child));
  }
  return found.flat();
}

if (zone) {
  const plain = (file) => ({ path: file.webkitRelativePath || file.name, file });
  zone.onchange = ({ target }) => {
    take([...target.files].map(plain));
    target.value = "";
  };
  document.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  document.ondragleave = () => zone.classList.remove("over");
  document.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const lists = items.map((item) => (item.webkitGetAsEntry() ? walk(item.webkitGetAsEntry()) : plain(item.getAsFile())));
    take(Promise.all(lists).then((found) => found.flat()));
  };
  addEventListener("beforeunload", (event) => sending && zone.dataset.drop === "upload" && event.preventDefault());
}
