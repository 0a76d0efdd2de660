// Writes a drawing as YAML.
import { linesOf } from "./drawing.js";

/** Any text as a YAML scalar. JSON's strings are YAML's too, but for the characters that YAML wants escaped. */
function quoted(text) {
  if (/^[a-z_][\w-]*$/i.test(text) && !/^(null|true|false|yes|no|on|off|y|n)$/i.test(text)) return text;
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

/** The shapes that are whole, as `[name, "name: value"]`. */
function entriesOf(shapes) {
  return [...shapes].flatMap(([name, { kind, points }]) => {
    if (points.length < (kind === "line" ? 2 : 3)) return [];
    const rows = kind === "line" ? linesOf(points).map((ends) => ends.flat()) : points;
    return [[name, `${quoted(name)}: ${JSON.stringify(rows).replaceAll(",", ", ")}`]];
  });
}

/** The server tells a URL without its secrets, and a path as it opened it. */
function urlLine(url) {
  if (url.includes("***")) return `url: ${quoted(url)}  # put the secret back in place of ***`;
  const relative = !url.startsWith("/") && !url.includes("://");
  return `url: ${quoted(url)}${relative ? "  # from the folder in which Skerry was started" : ""}`;
}

/**
 * `constants` are the inputs that the sources file feeds. The text is the source's `constants`, or a whole sources file.
 * If there are none, it is keys for a step of the pipeline. It is empty until a shape is whole.
 */
export function toYaml(shapes, source, constants, wholeFile) {
  const entries = new Map(entriesOf(shapes));
  if (entries.size === 0) return "";
  if (constants.length === 0) return [...entries.values()].map((entry) => `${entry}\n`).join("");
  const head = wholeFile ? ["sources:", `  ${quoted(source.name)}:`, `    ${urlLine(source.url)}`] : [];
  const values = constants.map((name) => entries.get(name) ?? `# ${quoted(name)}: not drawn, so keep its value`);
  // The program would refuse a constant for which it has no input.
  const others = [...entries].filter(([name]) => !constants.includes(name)).map(([, entry]) => `# For a step: ${entry}`);
  return [...head, "    constants:", ...[...values, ...others].map((line) => `      ${line}`), ""].join("\n");
}
