// Asks the server for its status every second, and hands that to each part of the page.
import { getStatus } from "./api.js";
import { showCounts } from "./counts.js";
import { showDeliveries } from "./deliveries.js";
import { byId, setText } from "./dom.js";
import { showEvents } from "./events.js";
import { dotted, duration, plural } from "./format.js";
import { showIslands } from "./islands.js";
import { showNotices, showUnreachable } from "./notices.js";
import { offerPhoto } from "./photo.js";
import { askForToken, showSignedIn } from "./session.js";
import { showSources } from "./sources.js";
import { updateViewer } from "./viewer.js";

const parts = [showNotices, showSources, showEvents, showCounts, showIslands, showDeliveries, updateViewer, offerPhoto];
const nothing = { constants: [], sources: [], events: [], islands: [], deliveries: [] };

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const visibilityChange = () => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

function overview({ sources, uptime, version }) {
  const running = sources.filter((source) => source.state === "running").length;
  return dotted(`${running} of ${plural(sources.length, "source")} running`, `up ${duration(uptime)}`, `v${version}`);
}

function show(status) {
  byId("dashboard").hidden = byId("try-photo").hidden = status === nothing;
  byId("dashboard").classList.remove("stale");
  setText(byId("overview"), status === nothing ? "" : overview(status));
  for (const part of parts) part(status);
}

async function refresh() {
  let status;
  try {
    status = await getStatus();
  } catch (error) {
    if (error.status === 401) {
      for (const dialog of document.querySelectorAll("dialog")) dialog.close();
      show(nothing);
      await askForToken();
      return;
    }
    byId("dashboard").classList.add("stale");
    setText(byId("overview"), "Not connected");
    showUnreachable(error);
    updateViewer(null);
    await sleep(1000);
    return;
  }
  show(status);
  showSignedIn(status);
  await sleep(1000);
}

for (;;) {
  if (document.hidden) await visibilityChange();
  await refresh();
}
