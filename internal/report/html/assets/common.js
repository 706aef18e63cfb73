// What the other scripts share: the scene, the search, and ways to build and to word things.
// Text from the scene is only ever set as text, never as markup.

const $ = (selector) => document.querySelector(selector);
const scene = JSON.parse($("#data").textContent);
const pods = scene.pods;
// In the order of report.Tone.
const tones = ["plain", "strong", "faint", "good", "caution", "bad"];

const state = { resource: 0, words: [] };

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

const ownerOf = (pod) => scene.owners[pods.owner[pod]];
const shapeOf = (pod) => scene.shapes[pods.shape[pod]];
const statusOf = (pod) => scene.statuses[pods.status[pod]];

const number = (n) => n.toLocaleString("en-US");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
// Figures round toward zero, as in the text report.
const percent = (part, whole) => (whole > 0 ? Math.trunc((part / whole) * 100) : 0);

function amount(value, unit) {
  if (value < 0) return "-" + amount(-value, unit);
  const tenths = (x) => number(x >= 100 ? Math.trunc(x) : Math.trunc(x * 10) / 10);
  if (unit === "millicores") return value >= 10000 || value % 1000 === 0 ? tenths(value / 1000) : Math.round(value * 10) / 10 + "m";
  if (unit !== "bytes") return number(value);
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), 5);
  return tenths(value / 1024 ** power).replace(",", "") + ["", "Ki", "Mi", "Gi", "Ti", "Pi"][power];
}

// A thing matches if its text has every word of the search.
function matches(text) {
  const lower = text.toLowerCase();
  return state.words.every((word) => lower.includes(word));
}

const nodeText = (node) => [node.name, ...(node.tags ?? [])].join(" ");

function podText(pod) {
  const { namespace, kind = "Pod", name = pods.name[pod] } = ownerOf(pod);
  const node = scene.nodes[pods.node[pod]];
  return `${namespace}/${pods.name[pod]} ${namespace}/${kind}/${name} ${statusOf(pod).name} ${shapeOf(pod).qos} ${node?.name ?? ""}`;
}

const podMatches = (pod) => !state.words.length || matches(podText(pod));

// paged draws the first of some items, and more of them on request.
function paged(className, items, size, noun, draw) {
  const list = el("div", className);
  const more = el("button", "more");
  const extend = () => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + (shown ? 4 * size : size)).map(draw));
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${count(left, noun)} left)`;
    more.hidden = left === 0;
  };
  more.addEventListener("click", extend);
  extend();
  return el("div", "", list, more);
}

// colour resolves a variable of the style sheet, for a canvas.
function colour(name) {
  const probe = document.body.appendChild(el("i"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

const translucent = (rgb, alpha) => rgb.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);
