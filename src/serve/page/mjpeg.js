// Plays a source's Motion JPEG stream. An <img> could do that alone, but it never tells that the stream has ended, and
// shows each picture only when the next one begins.
import { openStream } from "./api.js";
import { pictureWidth, showPicture } from "./dom.js";

/** One character for each byte, so that an index in the text is one in the bytes. */
const latin1 = new TextDecoder("latin1");

/** Where the first part's JPEG lies in `bytes`, once its header is there. */
function findPicture(bytes) {
  const header = /content-length: *(\d+)\r\n(?:.+\r\n)*\r\n/i.exec(latin1.decode(bytes.subarray(0, 512)));
  if (!header) return null;
  const start = header.index + header[0].length;
  return { start, end: start + Number(header[1]) };
}

async function* picturesOf(stream) {
  const reader = stream.getReader();
  let bytes = new Uint8Array();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const joined = new Uint8Array(bytes.length + chunk.value.length);
    joined.set(bytes);
    joined.set(chunk.value, bytes.length);
    bytes = joined;
    for (let part = findPicture(bytes); part && part.end <= bytes.length; part = findPicture(bytes)) {
      yield bytes.subarray(part.start, part.end);
      bytes = bytes.subarray(part.end);
    }
  }
}

/** Resolves when the stream ends, breaks or is aborted. */
export async function play(name, img, signal) {
  let newest = null;
  let showing = false;
  // A slow device leaves pictures out, and does not fall behind.
  async function showNewest() {
    showing = true;
    while (newest && !signal.aborted) {
      const blob = new Blob([newest], { type: "image/jpeg" });
      newest = null;
      await showPicture(img, blob);
    }
    showing = false;
  }
  try {
    for await (newest of picturesOf(await openStream(name, pictureWidth(img), signal))) if (!showing) showNewest();
  } catch {
    // The status tells the user what is wrong.
  }
}
