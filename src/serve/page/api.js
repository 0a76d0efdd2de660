// Requests to the server. Every URL is relative, so that the page works under a proxy's path.

/** The server answered, and said no. Any other error means that it did not answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(url, options) {
  const response = await fetch(url, { cache: "no-store", ...options });
  if (response.ok) return response;
  // A proxy's answer is not JSON.
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error ?? `The answer was HTTP status ${response.status}.`);
}

const patiently = () => ({ signal: AbortSignal.timeout(8000) });
const sourceUrl = (name, file, width) => `v1/sources/${encodeURIComponent(name)}/${file}?width=${width}`;

export const getStatus = async () => (await request("v1/status", patiently())).json();
export const getSnapshot = async (name, width) => (await request(sourceUrl(name, "snapshot.jpg", width), patiently())).blob();
export const getEventPicture = async (number) => (await request(`v1/events/${number}.jpg`, patiently())).blob();
export const openStream = async (name, width, signal) => (await request(sourceUrl(name, "stream.mjpg", width), { signal })).body;

export function signIn(token) {
  // A header holds one byte for each character.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  return request("v1/session", { method: "POST", headers: { Authorization: `Bearer ${bytes}` }, ...patiently() });
}

export const signOut = () => request("v1/session", { method: "DELETE", ...patiently() });

/** Runs the pipeline on a picture's file. `accept` chooses between the results and the drawn picture. */
export function run(file, source, accept, signal) {
  const query = source ? `?source=${encodeURIComponent(source)}` : "";
  return request(`v1/run${query}`, { method: "POST", body: file, headers: { Accept: accept }, signal });
}
