// Fetches the small pictures, a few at a time, and only those that can be seen. A browser opens six connections to a
// host, so a stream for each tile would leave the seventh camera, and the status, without one.
import { clearPicture, showPicture } from "./dom.js";

const maxInFlight = 4;
const retryMs = 2000;

/** By image: `{fetch, isDue, inView, busy, asked, retryAt}`. */
const watched = new Map();
let inFlight = 0;

const observer = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) if (watched.has(target)) watched.get(target).inView = isIntersecting;
  startRequests();
});

/** Shows the blob from `fetch()` in `img` whenever `isDue(milliseconds since the last request)`. */
export function watchPicture(img, fetch, isDue) {
  watched.set(img, { fetch, isDue, inView: false, busy: false, asked: -1e9, retryAt: 0 });
  observer.observe(img);
}

export function forgetPicture(img) {
  watched.delete(img);
  observer.unobserve(img);
  clearPicture(img);
}

async function load(img, picture) {
  ++inFlight;
  picture.busy = true;
  picture.asked = performance.now();
  try {
    const blob = await picture.fetch();
    if (watched.has(img)) await showPicture(img, blob);
  } catch {
    // The status tells the user what is wrong.
    picture.retryAt = performance.now() + retryMs;
  }
  picture.busy = false;
  --inFlight;
  startRequests();
}

function startRequests() {
  if (document.hidden || document.querySelector("dialog[open], main.stale")) return;
  const now = performance.now();
  const due = [...watched].filter(([, p]) => p.inView && !p.busy && now >= p.retryAt && p.isDue(now - p.asked));
  due.sort(([, a], [, b]) => a.asked - b.asked);
  for (const [img, picture] of due.slice(0, maxInFlight - inFlight)) load(img, picture);
}

setInterval(startRequests, 50);
