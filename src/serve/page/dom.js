// Builds and updates elements. Strings only ever become text nodes, so no name or label can be markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves equal text alone, which keeps the user's selection, and keeps a screen reader from repeating it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Replaces a select's options if they differ, and keeps the choice if it is still there. */
export function setOptions(select, names) {
  if (names.length === select.length && names.every((name, i) => name === select.options[i].value)) return;
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

/**
 * Gives a function that shows a list of items in `parent`. An item keeps its element for as long as its key stays, and
 * so its picture and the focus. `create(item)` gives `{node, update?(item), remove?()}`.
 */
export function keyedList(parent, keyOf, create) {
  const rows = new Map();
  return (items) => {
    const wanted = new Map(items.map((item, index) => [keyOf(item, index), item]));
    for (const [key, row] of rows) {
      if (wanted.has(key)) continue;
      row.remove?.();
      row.node.remove();
      rows.delete(key);
    }
    let next = parent.firstChild;
    for (const [key, item] of wanted) {
      if (!rows.has(key)) rows.set(key, create(item));
      const row = rows.get(key);
      row.update?.(item);
      if (row.node === next) next = next.nextSibling;
      else parent.insertBefore(row.node, next);
    }
  };
}

/** Shows a picture in place of the last one, whose memory it frees. */
export async function showPicture(img, blob) {
  const last = img.src;
  img.src = URL.createObjectURL(blob);
  // It rejects if a newer picture has taken this one's place.
  await img.decode().catch(() => {});
  URL.revokeObjectURL(last);
}

export function clearPicture(img) {
  const last = img.src;
  img.removeAttribute("src");
  URL.revokeObjectURL(last);
}

/** The width to ask the server for. There are few, so that viewers share what it encodes. */
export function pictureWidth(img) {
  const needed = img.clientWidth * Math.min(devicePixelRatio, 2);
  return [480, 640, 960, 1280].find((width) => width >= needed) ?? 1920;
}
