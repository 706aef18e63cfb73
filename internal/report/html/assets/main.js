// Wires the controls to the drawings.

function filterDetails() {
  for (const section of document.querySelectorAll("#details section")) {
    const items = [...section.querySelectorAll("tbody, .blocks > .line, .blocks > .card")];
    // A faint row, such as "in shop:", heads the rows below it.
    let head;
    for (const item of items) {
      const parts = Array.from(item.querySelectorAll("td, b, span, h3"), (part) => part.textContent);
      if (item.querySelector(":scope > tr:first-child > .faint:first-child")) head = item;
      item.hidden = !matches([head?.textContent, ...parts].join(" "));
      if (head && !item.hidden) head.hidden = false;
    }
    section.hidden = items.every((item) => item.hidden);
    if (state.words.length) section.querySelector("details")?.setAttribute("open", "");
  }
}

function search(text) {
  state.words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const nodes = drawNodes();
  drawUnplaced();
  drawCharts();
  filterDetails();
  const found = pods.name.reduce((sum, _, pod) => sum + podMatches(pod), 0);
  $("#found").textContent = state.words.length ? `Found ${count(found, "pod")} and ${count(nodes, "node")}` : "";
}

function setSearch(text) {
  $("#search").value = text;
  search(text);
}

function resourceChoice({ name }, index) {
  const input = Object.assign(el("input"), { type: "radio", name: "resource", value: name, checked: index === state.resource });
  input.addEventListener("change", () => {
    state.resource = index;
    drawNodes();
    drawUnplaced();
  });
  return el("label", "", input, name);
}

// The page opens on the resource that is most in demand.
function scarcest() {
  const sum = (field, r) => scene.nodes.reduce((total, node) => total + node[field][r], 0);
  const demand = scene.resources.map((_, r) => sum("requests", r) / (sum("allocatable", r) || 1));
  return demand.indexOf(Math.max(...demand.slice(0, -1)));
}

function repaint() {
  drawOverview(overview.nodes);
  drawCharts();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", repaint);
$("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches) ? "light" : "dark";
  repaint();
});

let typing;
$("#search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => search(target.value), 120);
});
$("#order").addEventListener("change", drawNodes);
// The width changes with the window, and when the panel opens.
new ResizeObserver(([{ target }]) => {
  if (target.clientWidth && target.clientWidth !== overview.width) requestAnimationFrame(() => drawOverview(overview.nodes));
}).observe($("#overview"));

$("#overview canvas").addEventListener("mousemove", (event) => {
  const node = nodeUnder(event);
  event.target.title = node ? `${node.name}: ${Math.trunc(100 * share(node, "requests"))}% requested` : "";
});
$("#overview canvas").addEventListener("click", (event) => {
  const node = nodeUnder(event);
  if (node) setSearch(node.name);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".pod");
  if (button) openPanel(Number(button.dataset.pod));
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && openPod >= 0) {
    closePanel();
  } else if (event.key === "Escape" && state.words.length) {
    setSearch("");
  } else if (event.key === "/" && event.target !== $("#search")) {
    event.preventDefault();
    $("#search").focus();
  } else if (event.target.matches(".pod")) {
    moveFocus(event);
  }
});

state.resource = scarcest();
$("#nodes h2").textContent = scene.title;
$("#muted-key").hidden = !scene.owners.some((owner) => owner.muted);
$("#resources").append(...scene.resources.map(resourceChoice));
if (scene.nodes.length > nodesPerPage) $("#order").value = "fullest";
search($("#search").value);
