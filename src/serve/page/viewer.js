// One source, enlarged. It is the only one whose stream is held open.
import { byId, clearPicture, setText } from "./dom.js";
import { edit } from "./editor.js";
import { dotted, duration, plural, stateName } from "./format.js";
import { play } from "./mjpeg.js";

const dialog = byId("viewer");
const img = byId("viewer-picture");

/** The server's last status, or null while it cannot be reached. */
let status = null;
let name = "";
/** Aborts the stream, while there is one. */
let stream = null;

export function openViewer(sourceName) {
  name = sourceName;
  clearPicture(img);
  setText(byId("viewer-name"), name);
  edit(null, []);
  dialog.showModal();
  updateViewer(status);
}

function stop() {
  stream?.abort();
  stream = null;
}

async function start() {
  const own = (stream = new AbortController());
  await play(name, img, own.signal);
  // The next status starts it again.
  if (stream === own) stream = null;
}

function showState(state, text, problem) {
  byId("viewer-state").dataset.state = state;
  setText(byId("viewer-state"), text);
  setText(byId("viewer-problem"), problem ?? "");
}

function facts({ url, width, height, frames, latency }) {
  if (frames === 0) return url;
  const delays = `latency ${duration(latency.p50)}, 99% under ${duration(latency.p99)}`;
  return dotted(url, `${width} × ${height}`, plural(frames, "frame"), delays);
}

export function updateViewer(newer) {
  status = newer;
  if (!dialog.open) return;
  const source = status?.sources.find((each) => each.name === name);
  if (!source) {
    stop();
    showState("lost", status ? "Removed" : "The server cannot be reached");
    return;
  }
  showState(source.state, stateName(source), source.problem);
  setText(byId("viewer-facts"), facts(source));
  const aspect = source.width / source.height || 16 / 9;
  byId("stage").style.setProperty("--aspect", aspect);
  byId("viewer-shape").hidden = !(source.width > 0 && Math.abs(img.naturalWidth / img.naturalHeight / aspect - 1) > 0.02);
  edit(source.width > 0 ? source : null, status.constants);
  if (!stream && source.frames > 0 && (source.state === "running" || !img.src)) start();
}

dialog.addEventListener("close", stop);
document.addEventListener("visibilitychange", stop);
