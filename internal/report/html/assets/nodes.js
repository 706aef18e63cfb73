// Each node as a bar of its pods' requests, and the pods that are on no node.

const nodesPerPage = 20;
const podsOn = scene.nodes.map(() => []);
const unplaced = [];
pods.name.forEach((_, pod) => (statusOf(pod).placed && pods.node[pod] >= 0 ? podsOn[pods.node[pod]] : unplaced).push(pod));
// The worst come first, and one pod of each workload before any workload's second.
const seenOfOwner = scene.owners.map(() => 0);
const turn = new Map(unplaced.map((pod) => [pod, seenOfOwner[pods.owner[pod]]++]));
const isMuted = (pod) => Boolean(ownerOf(pod).muted);
unplaced.sort((a, b) => isMuted(a) - isMuted(b) || statusOf(b).tone - statusOf(a).tone || turn.get(a) - turn.get(b));

const resourceAmount = (value) => amount(value, scene.resources[state.resource].unit);
const requestOf = (pod) => shapeOf(pod).requests[state.resource];

// share is one of a node's amounts as a part of its allocatable.
function share(node, field) {
  const [value, allocatable] = [node[field][state.resource], node.allocatable[state.resource]];
  return allocatable > 0 ? value / allocatable : Math.sign(value);
}

function podButton(pod, className, ...children) {
  const button = el("button", `pod ${className}`, ...children);
  const resource = scene.resources[state.resource].name;
  button.dataset.pod = pod;
  button.tabIndex = -1;
  button.title = button.ariaLabel = `${ownerOf(pod).namespace}/${pods.name[pod]}: ${statusOf(pod).name}, requests ${resourceAmount(requestOf(pod))} ${resource}`;
  button.classList.toggle("open", pod === openPod);
  return button;
}

function placedPod(pod, labelled) {
  const owner = ownerOf(pod);
  const button = podButton(pod, owner.muted ? "muted" : `c${pods.owner[pod] % 7}`, labelled && el("span", "", owner.name ?? pods.name[pod]));
  button.classList.toggle("dim", !podMatches(pod) && !matches(nodeText(scene.nodes[pods.node[pod]])));
  return button;
}

// segments has a button for each pod, as wide as its request.
function segments(node, sized) {
  const total = node.requests[state.resource];
  const grown = (element, value) => {
    element.style.flexGrow = (1000 * value) / total;
    return element;
  };
  const strip = el("div", "pods", ...sized.map((pod) => grown(placedPod(pod, true), requestOf(pod))));
  const rest = total - sized.reduce((sum, pod) => sum + requestOf(pod), 0);
  if (rest > total / 1e9) strip.append(grown(el("div", "others", el("span", "", "other pods")), rest));
  return strip;
}

// drawBar puts allocatable at the same place for every node. The bar is span times as wide.
function drawBar(node, sized, span) {
  const bar = el("div", "bar");
  const place = (element, from, to, title) => {
    if (to <= from) return;
    element.style.left = `${(100 * from) / span}%`;
    element.style.width = `${(100 * (Math.min(to, span) - from)) / span}%`;
    element.title = title;
    bar.append(element);
  };
  const [capacity, allocatable, requests, limits] = ["capacity", "allocatable", "requests", "limits"].map((field) => node[field][state.resource]);
  const [reach, limitsText] = [share(node, "limits"), `limits add up to ${resourceAmount(limits)}`];
  place(el("div", "free"), 0, 1, `${resourceAmount(allocatable - requests)} free`);
  place(el("div", "reserved"), 1, share(node, "capacity"), `${resourceAmount(capacity - allocatable)} reserved`);
  place(segments(node, sized), 0, share(node, "requests"), "");
  place(el("div", "limits"), 0, Math.min(reach, 1), limitsText);
  place(el("div", reach > span ? "overhang cut" : "overhang"), 1, reach, limitsText);
  bar.appendChild(el("div", "edge")).style.left = `calc(${100 / span}% - 1px)`;
  return bar;
}

function drawFigures(node, here) {
  const [allocatable, requests, limits] = ["allocatable", "requests", "limits"].map((field) => node[field][state.resource]);
  const { name } = scene.resources[state.resource];
  const unlimited = name === "cpu" || name === "memory" ? here.filter((pod) => !shapeOf(pod).capped[state.resource]).length : 0;
  return el("div", "figures",
    el("b", requests > allocatable ? "bad" : "", `${percent(requests, allocatable)}%`),
    ` of ${resourceAmount(allocatable)}, ${resourceAmount(allocatable - requests)} free`,
    name !== "pods" && el("small", "",
      el("span", limits > allocatable ? "bad" : "", `limits ${percent(limits, allocatable)}%`),
      unlimited && `, ${count(unlimited, "pod")} with none`));
}

function drawNode(index, span) {
  const node = scene.nodes[index];
  const about = [!node.lost && count(node.requests.at(-1), "pod"), ...(node.tags ?? [])].filter(Boolean).join(" · ");
  const name = el("div", "name", el("b", "", node.name), el("small", "", about));
  if (node.lost) return el("div", "node lost", name, el("b", "state bad", "✕ Lost"));
  const resource = scene.resources[state.resource].name;
  if (!node.allocatable[state.resource] && !node.requests[state.resource]) return el("div", "node", name, el("span", "faint", `has no ${resource}`));

  const here = podsOn[index].toSorted((a, b) => pods.owner[a] - pods.owner[b]);
  const weightless = here.filter((pod) => !requestOf(pod));
  const drawing = el("div", "drawing",
    drawBar(node, here.filter(requestOf), span),
    weightless.length && el("div", "weightless", `No ${resource} request: `, ...weightless.map((pod) => placedPod(pod, false))));
  drawing.querySelector(".pod")?.setAttribute("tabindex", 0);
  return el("div", "node", name, drawing, drawFigures(node, here));
}

const orders = {
  input: () => 0,
  fullest: (node) => -share(node, "requests"),
  emptiest: (node) => (node.lost ? Infinity : share(node, "requests")),
  limits: (node) => -share(node, "limits"),
};

// drawNodes draws the nodes that match the search or have a pod that does, and returns how many there are.
function drawNodes() {
  const key = orders[$("#order").value];
  const found = [...scene.nodes.keys()].filter((i) => matches(nodeText(scene.nodes[i])) || podsOn[i].some(podMatches));
  // The node of exactly that name comes first: node-1 before node-10.
  const inexact = (i) => scene.nodes[i].name.toLowerCase() !== state.words.join(" ");
  found.sort((a, b) => inexact(a) - inexact(b) || key(scene.nodes[a]) - key(scene.nodes[b]));

  const standing = scene.nodes.filter((node) => !node.lost);
  const most = (field) => standing.reduce((high, node) => Math.max(high, share(node, field)), 1);
  const span = Math.min(Math.max(most("capacity"), most("requests"), Math.min(most("limits"), 1.4)), 3);
  const sum = (field) => standing.reduce((total, node) => total + node[field][state.resource], 0);
  const [requests, allocatable] = [sum("requests"), sum("allocatable")];

  $("#nodes").hidden = !scene.nodes.length;
  $("#total").textContent = `${resourceAmount(requests)} of ${resourceAmount(allocatable)} ${scene.resources[state.resource].name} requested on ${count(standing.length, "node")} (${percent(requests, allocatable)}%)`;
  $("#node-list").replaceChildren(paged("rows", found, nodesPerPage, "node", (i) => drawNode(i, span)));
  drawOverview(found);
  return found.length;
}

function drawUnplaced() {
  const found = unplaced.filter(podMatches);
  const chip = (pod) => {
    const { name, tone } = statusOf(pod);
    return podButton(pod, tones[tone], el("b", "state", name), ` ${pods.name[pod]}`, isMuted(pod) && el("span", "faint", " (not part of the change)"));
  };
  $("#unplaced").hidden = !found.length;
  // A pod can run on a node that the input does not have.
  $("#unplaced h2").textContent = found.some((pod) => statusOf(pod).placed) ? "Not on a known node" : "Not on a node";
  $("#unplaced > div").replaceChildren(paged("chips", found, found.some((pod) => statusOf(pod).name !== "Succeeded") ? 24 : 6, "pod", chip));
  $("#unplaced .pod")?.setAttribute("tabindex", 0);
}

// moveFocus goes along a row of pods, or to the next row. Tab stops once in each.
function moveFocus(event) {
  const rows = [...document.querySelectorAll(".drawing:has(.pod), .chips:has(.pod)")];
  const row = rows.findIndex((r) => r.contains(event.target));
  const podsOf = (at) => [...(rows[at]?.querySelectorAll(".pod") ?? [])];
  const here = podsOf(row);
  const at = here.indexOf(event.target);
  const beside = (other) => other[Math.min(at, other.length - 1)];
  const next = {
    ArrowLeft: here[at - 1], ArrowRight: here[at + 1], Home: here[0], End: here.at(-1),
    ArrowUp: beside(podsOf(row - 1)), ArrowDown: beside(podsOf(row + 1)),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
