// The banners for what is wrong with the server as a whole.
import { Refusal } from "./api.js";
import { byId, html, keyedList } from "./dom.js";

const show = keyedList(byId("notices"), JSON.stringify, ([title, detail]) => ({
  node: html("p", { class: "notice" }, html("strong", {}, title), detail),
}));

export function showNotices({ reload, deliveries }) {
  const notices = deliveries.filter(({ problem }) => problem).map(({ name, problem }) => [`Cannot deliver to ${name}`, problem]);
  if (reload?.problem) notices.unshift(["The reload failed, so the earlier pipeline and sources still run", reload.problem]);
  show(notices);
}

export function showUnreachable(error) {
  const cause = error instanceof Refusal ? `${error.message}\n` : "";
  show([["The server cannot be reached", `${cause}Anything below is out of date. This page keeps trying.`]]);
}
