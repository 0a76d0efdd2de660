// What became of the lines for each broker and webhook.
import { byId, html, keyedList, setText } from "./dom.js";
import { dotted, number } from "./format.js";

function createRow() {
  const [name, counts] = [html("span"), html("small")];
  function update(delivery) {
    setText(name, delivery.name);
    setText(counts, dotted(...["delivered", "waiting", "dropped"].map((key) => `${number(delivery[key])} ${key}`)));
  }
  return { node: html("li", {}, name, counts), update };
}

const show = keyedList(byId("deliveries"), (_, index) => index, createRow);

export function showDeliveries({ deliveries }) {
  byId("deliveries-section").hidden = deliveries.length === 0;
  show(deliveries);
}
