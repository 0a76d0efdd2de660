// Runs the pipeline on a photo that is dropped or chosen.
import { Refusal, run } from "./api.js";
import { byId, clearPicture, html, setOptions, setText, showPicture } from "./dom.js";
import { labelOf, number, plural } from "./format.js";

const dialog = byId("photo");
const img = byId("photo-picture");
const results = byId("photo-results");
const sourceSelect = byId("photo-source");
const fileInput = byId("photo-file");

let file = null;
/** Aborts the requests for the last photo. */
let attempt = null;

/** As in "2 × person, 1 × dog". */
function summary(value) {
  if (value === null) return "skipped";
  if (typeof value === "number") return number(value);
  if (typeof value !== "object") return String(value);
  if (!Array.isArray(value)) return labelOf(value) ?? "see below";
  if (value.length === 0) return "nothing";
  const counts = new Map();
  for (const entry of value) {
    const label = labelOf(entry?.region ?? entry);
    if (label === undefined) return plural(value.length, "result");
    counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  return [...counts].map(([label, count]) => `${count} × ${label}`).join(", ");
}

function showResults(line) {
  const outputs = Object.entries(line?.outputs ?? {});
  byId("photo-outputs").replaceChildren(...outputs.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, summary(value))]));
  results.hidden = !line;
  // A list of numbers stays on one line. JSON's strings hold no line feed, so this leaves them alone.
  results.value = JSON.stringify(line?.outputs ?? null, null, 2).replace(/\[\n[-+\de.,\s]+\]/g, (list) => `[${list.match(/[^[\],\s]+/g).join(", ")}]`);
}

async function tryPhoto() {
  if (!file) return;
  attempt?.abort();
  const { signal } = (attempt = new AbortController());
  const source = sourceSelect.value;
  img.hidden = true;
  clearPicture(img);
  showResults(null);
  setText(byId("photo-problem"), "");
  setText(byId("photo-status"), `Running ${file.name}…`);
  try {
    showResults(await (await run(file, source, "application/json", signal)).json());
    await showPicture(img, await (await run(file, source, "image/jpeg", signal)).blob());
    if (signal.aborted) return;
    img.hidden = img.naturalWidth === 0;
  } catch (error) {
    if (signal.aborted) return;
    const unsent = "The photo could not be sent. The server may be down, or the file unreadable or too large.";
    setText(byId("photo-problem"), error instanceof Refusal ? error.message : unsent);
  }
  setText(byId("photo-status"), file.name);
}

function take(files) {
  if (files.length === 0 || byId("try-photo").hidden) return;
  file = files[0];
  if (!dialog.open) dialog.showModal();
  tryPhoto();
}

export function offerPhoto({ sources, constants }) {
  setOptions(sourceSelect, constants.length > 0 ? sources.map(({ name }) => name) : []);
  byId("photo-source-row").hidden = sourceSelect.length < 2;
}

byId("try-photo").onclick = () => dialog.showModal();
byId("choose-photo").onclick = () => fileInput.click();
sourceSelect.onchange = tryPhoto;
fileInput.onchange = () => {
  take(fileInput.files);
  // So that the same file can be chosen again.
  fileInput.value = "";
};

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  take(event.dataTransfer.files);
});
