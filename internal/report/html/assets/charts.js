// Use over time against request and limit, with throttling, kills and evictions marked.

const chartHeight = 160;
const markKinds = {
  OOMKilled: { sign: "✕", noun: "OOM kill", top: 9 },
  Evicted: { sign: "▼", noun: "eviction", top: 20 },
};
const chartKinds = {
  cpu: { title: "CPU", format: (value) => amount(value, "millicores"), steps: [1, 2, 5].flatMap((n) => [0, 1, 2, 3, 4, 5, 6, 7].map((e) => n * 10 ** e)).sort((a, b) => a - b) },
  memory: { title: "Memory", format: (value) => amount(value * 2 ** 20, "bytes"), steps: Array.from({ length: 40 }, (_, i) => 2 ** (i - 3)) },
};
const timeSteps = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((m) => m * 60), ...[1, 2, 7, 14, 30, 90, 365, 1000].map((d) => d * 86400)];

function elapsed(seconds) {
  if (seconds < 60) return `${+seconds.toFixed(seconds < 10 ? 2 : 0)}s`;
  const whole = Math.round(seconds);
  const parts = [[Math.floor(whole / 86400), "d"], [Math.floor(whole / 3600) % 24, "h"], [Math.floor(whole / 60) % 60, "m"], [whole % 60, "s"]];
  return parts.filter(([n]) => n).slice(0, 2).map((part) => part.join("")).join("");
}

function drawMarks(plot, marks, ink) {
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  ctx.save();
  Object.assign(ctx, { fillStyle: ink, strokeStyle: translucent(ink, 0.4), lineWidth: px, font: `bold ${12 * px}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  ctx.setLineDash([]);
  for (const { reason, at, until } of marks) {
    if (until < plot.scales.x.min || at > plot.scales.x.max) continue;
    const [from, to] = [Math.max(at, plot.scales.x.min), Math.min(until, plot.scales.x.max)].map((time) => plot.valToPos(time, "x", true));
    const { sign, top } = markKinds[reason];
    ctx.beginPath();
    ctx.moveTo(from, bbox.top + bbox.height);
    ctx.lineTo(from, (top + 6) * px);
    ctx.stroke();
    // A long run keeps only the first of many like events, and when the last was.
    for (let x = from; x <= to; x += 9 * px) ctx.fillText(sign, x, top * px);
  }
  ctx.restore();
}

// drawThrottling puts a band above the chart, as high as the share of periods that were throttled.
function drawThrottling(plot, percentages, ink) {
  const { ctx, bbox, data: [times] } = plot;
  const [floor, height] = [bbox.top - 3 * uPlot.pxRatio, 14 * uPlot.pxRatio];
  const x = (i) => Math.round(Math.min(Math.max(plot.valToPos(times[i], "x", true), bbox.left), bbox.left + bbox.width));
  ctx.save();
  ctx.fillStyle = ink;
  percentages.forEach((part, i) => part && ctx.fillRect(x(i), floor, x(i + 1) - x(i), -Math.max((height * part) / 100, 2)));
  ctx.restore();
}

// linesOf returns a chart's series, each with its values. They have one more than there are steps, to close the last.
function linesOf(chart, kind, names, inks) {
  const steps = chart.used.length;
  const closed = (values) => Array.from({ length: steps + 1 }, (_, i) => values[Math.min(i, values.length - 1)]).map((v) => (v < 0 ? null : v));
  const line = (label, values, style, format = kind.format) => ({
    label, data: closed(values), points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }),
    // With no cursor on the chart, the legend has the highest value.
    value: (_, value, __, at) => (at == null ? (values.every((v) => v === values[0]) ? "" : "≤ ") + format(Math.max(0, ...values)) : value == null ? "–" : format(value)),
    ...style,
  });
  return [
    chart.throttled && line("throttled", chart.throttled, { scale: "share", stroke: inks.throttled, paths: () => null }, (v) => `${v}%`),
    line("used", chart.used, { width: 2, stroke: inks.accent, fill: translucent(inks.accent, 0.14) }),
    chart.request.some(Boolean) && line(names.request, chart.request, { width: 1.5, stroke: inks.faint, dash: [3, 4] }),
    chart.limit && line(names.limit, [chart.limit], { width: 1.5, stroke: inks.bad, dash: [10, 4] }),
  ].filter(Boolean);
}

function drawChart(holder, { chart, kind, names, marks, inks }) {
  const { seconds, step } = scene.charts;
  const times = Array.from({ length: chart.used.length + 1 }, (_, i) => Math.min(i * step, seconds));
  const lines = linesOf(chart, kind, names, inks);
  const axis = (incrs, format) => ({
    incrs, values: (_, ticks) => ticks.map(format), stroke: inks.faint, font: "11px system-ui, sans-serif",
    grid: { stroke: inks.rule, width: 1 }, ticks: { show: false },
  });
  return new uPlot({
    width: holder.clientWidth, height: chartHeight, padding: [22, 18, 0, 0], cursor: { y: false, points: { show: false } },
    legend: { markers: { fill: () => null, width: 2, dash: (_, i) => (lines[i - 1].dash ? "dashed" : "solid"), stroke: (_, i) => lines[i - 1].stroke } },
    scales: { x: { time: false }, y: { range: (_, __, high) => [0, (high || 1) * 1.06] }, share: { range: [0, 100] } },
    axes: [{ ...axis(timeSteps, elapsed), size: 24, space: 64 }, { ...axis(kind.steps, kind.format), size: 52, space: 24 }],
    series: [{ label: kind.title, value: (_, time) => (time == null ? "" : `at ${elapsed(time)}`) }, ...lines.map(({ data, ...series }) => series)],
    hooks: { draw: [(plot) => drawMarks(plot, marks, inks.bad), (plot) => drawThrottling(plot, chart.throttled ?? [], inks.throttled)] },
  }, [times, ...lines.map((line) => line.data)], holder);
}

// A chart is drawn when it first has a width, and again whenever that changes.
const chartsByHolder = new Map();
const chartSizer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const entry = chartsByHolder.get(target);
    if (!entry || !target.clientWidth || entry.plot?.width === target.clientWidth) continue;
    // Changing a size inside the observer would be reported as a loop.
    requestAnimationFrame(() => {
      if (entry.plot) entry.plot.setSize({ width: target.clientWidth, height: chartHeight });
      else if (target.isConnected) entry.plot = drawChart(target, entry);
    });
  }
});

function drawChartRow(row, names, inks) {
  const marks = row.marks ?? [];
  const tallies = Object.entries(markKinds).map(([reason, { sign, noun }]) => {
    const total = marks.reduce((sum, mark) => sum + (mark.reason === reason ? mark.count : 0), 0);
    return total && el("span", "state bad", `${sign} ${count(total, noun)}`);
  });
  const holders = Object.entries(chartKinds).map(([resource, kind]) => {
    const holder = el("div", "chart");
    chartsByHolder.set(holder, { chart: row[resource], kind, names, inks, marks: resource === "memory" ? marks : [] });
    chartSizer.observe(holder);
    return holder;
  });
  return el("div", "chart-row", el("h3", "", row.title, ...tallies, row.cpu.throttled && el("span", "state caution", "▬ throttled")), el("div", "pair", ...holders));
}

function drawCharts() {
  if (!scene.charts) return;
  chartSizer.disconnect();
  chartsByHolder.forEach((entry) => entry.plot?.destroy());
  chartsByHolder.clear();
  const inks = Object.fromEntries(["accent", "faint", "rule", "throttled", "bad"].map((name) => [name, colour(name)]));
  for (const [section, rows, size, noun, names] of [
    [$("#container-charts"), scene.charts.containers, 4, "container", { request: "request", limit: "limit" }],
    [$("#node-charts"), scene.charts.nodes, 2, "node", { request: "requested", limit: "allocatable" }],
  ]) {
    const found = rows.filter((row) => row.cpu.used.length && matches(row.title));
    section.hidden = !found.length;
    section.querySelector(":scope > div")?.remove();
    section.append(paged("", found, size, noun, (row) => drawChartRow(row, names, inks)));
  }
}
