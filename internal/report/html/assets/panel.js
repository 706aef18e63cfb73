// The explanation of one pod.

let openPod = -1;

function drawTable({ headings, right, rows }) {
  const align = (i) => (right[i] ? "right" : "");
  const row = (cells) => el("tr", "", ...cells.map(({ text, tone = 0 }, i) => el("td", `${tones[tone]} ${align(i)}`, text)));
  return el("div", "scroll", el("table", "",
    el("thead", "", el("tr", "", ...headings.map((heading, i) => el("th", align(i), heading)))),
    el("tbody", "", ...rows.map(row))));
}

function drawBlock({ label, text, tone = 0, details = [], table }) {
  if (table) return drawTable(table);
  return el("div", "", el("p", `line ${tones[tone]}`, label && el("b", "", label), el("span", "", text)), ...details.map(drawBlock));
}

// explainCommand quotes what a shell would read as more than a word, since people paste it.
function explainCommand(pod) {
  const quoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const { namespace, kind, name } = ownerOf(pod);
  // explain does not know the pods that were made during a run.
  const target = scene.charts && kind ? `${kind}/${name}` : `pod/${pods.name[pod]}`;
  return `podfit explain ${quoted(target)} -n ${quoted(namespace)}`;
}

function openPanel(pod) {
  const [owner, status, node, note] = [ownerOf(pod), statusOf(pod), scene.nodes[pods.node[pod]], scene.notes[pods.note[pod]]];
  const close = el("button", "close", "Close");
  close.addEventListener("click", closePanel);
  const title = el("h2", "", pods.name[pod]);
  title.id = "panel-title";
  const panel = $("#panel");
  panel.replaceChildren(el("div", "", close, title,
    el("p", "",
      el("b", `state ${tones[status.tone]}`, status.name), node && ` on ${node.name}`,
      el("span", "faint", ` · ${owner.kind ? `${owner.kind}/${owner.name}` : "a bare pod"} in ${owner.namespace}`)),
    note.length && el("div", `card ${tones[status.tone]}`, ...note.map(drawBlock)),
    ...shapeOf(pod).reasoning.flatMap((section) => [el("h3", "", section.title), ...section.blocks.map(drawBlock)]),
    el("h3", "", "More"),
    el("p", "faint", "For scores and cgroup values, give the same input to"),
    el("code", "", explainCommand(pod))));
  markOpen(pod);
  panel.hidden = false;
  panel.scrollTop = 0;
  panel.focus();
  // The page makes room for the panel, which moves the pod.
  $(".pod.open")?.scrollIntoView({ block: "nearest" });
}

function closePanel() {
  $("#panel").hidden = true;
  $(".pod.open")?.focus();
  markOpen(-1);
}

function markOpen(pod) {
  openPod = pod;
  $(".pod.open")?.classList.remove("open");
  $(`.pod[data-pod="${pod}"]`)?.classList.add("open");
}
