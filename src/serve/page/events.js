// The recent events, with their pictures.
import { getEventPicture } from "./api.js";
import { byId, html, keyedList, setText } from "./dom.js";
import { clockTime, dotted, duration, labelOf } from "./format.js";
import { forgetPicture, watchPicture } from "./picture_queue.js";

/** As in "person 7 crossed line 0". It goes by the entry's fields, as the summary does, so it suits any op. */
function headline({ entry, output }) {
  const region = entry.region;
  const who = region ? `${labelOf(region) ?? "track"} ${region.id ?? ""}`.trim() : output;
  if (entry.line != null) return `${who} crossed line ${entry.line}`;
  if (entry.event === "new") return `${who} appeared`;
  if (entry.event === "end") return `${who} left`;
  return entry.event == null ? who : `${who}: ${entry.event}`;
}

function details({ entry, source }) {
  const zones = Object.entries(entry.zones ?? {}).filter(([, seconds]) => seconds > 0);
  return dotted(
    source,
    entry.direction != null && `direction ${entry.direction}`,
    entry.start != null && entry.end > entry.start && `${duration(entry.end - entry.start)} in all`,
    ...zones.map(([zone, seconds]) => `${duration(seconds)} in ${zone}`),
  );
}

function createEvent(event) {
  const date = new Date(event.utc * 1000);
  const time = html("time", { datetime: date.toISOString() });
  const text = html("div", {}, html("strong", {}, headline(event)), html("small", {}, details(event)), time);
  const node = html("li", { class: "event", title: `${event.output}, frame ${event.frame}` }, text);
  const img = html("img", { alt: "" });
  if (event.picture) {
    node.prepend(html("span", { class: "thumbnail" }, img));
    watchPicture(img, () => getEventPicture(event.number), () => event.picture && !img.src);
  }
  function update(newer) {
    // The server lets go of old events' pictures.
    event = newer;
    setText(time, clockTime(date));
  }
  return { node, update, remove: () => forgetPicture(img) };
}

// The numbers start again when the server does.
const show = keyedList(byId("events"), ({ number, utc }) => `${number} ${utc}`, createEvent);

export const showEvents = ({ events }) => show(events);
