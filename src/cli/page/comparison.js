// The page of a comparison, and of a report, which is a comparison with one side.
const BINS_PER_DECADE = 12;
const PLOT_HEIGHT = 170;
const PLOTS_AT_ONCE = 24;
const ROWS_AT_ONCE = 40;
const LONGEST_NAME = 80;
const COLORS = 6;

const alone = data.sides.length === 1;
const letter = (side) => String.fromCharCode(65 + side);
const tint = (side) => ({ style: `--side: var(--side-${alone ? 1 : side % COLORS})` });
const chip = (side) => !alone && html("span.chip", tint(side), letter(side));
const figure = (name) => data.figures.find((each) => each.name === name);
const isWork = (row) => row.kind !== "startup";
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const plural = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const middle = ([low, high]) => Math.log10(Math.max(1, (low + high) / 2));

function change(selector, cell, isTime) {
  const { verdict, fraction, p, text } = cell.change ?? {};
  const news = isTime && verdict === "significant" && fraction;
  const tone = news ? (fraction < 0 ? "good" : "bad") : "soft";
  return html(`${selector}.${tone}`, p == null ? {} : { title: `p = ${p.toPrecision(2)}` }, text);
}

function valueCells(cell, isTime) {
  return [html("td", cell.text), !alone && change("td.change", cell, isTime)];
}

function table(selector, titles, bodies) {
  return html("div.card.scroll", html(selector, html("thead", html("tr", titles)), bodies));
}

function heading() {
  const { command, cards, driver_version: driver } = data.sides[0];
  const version = driver && `CUDA ${Math.floor(driver / 1000)}.${(driver % 1000) / 10} driver`;
  const title = alone ? "gpushim report" : "gpushim comparison";
  document.title = `${title}: ${command}`;
  return html("header",
    html("div", html("h1", title), html("p", html("code", command)),
      html("p.soft", [...cards, version].filter(Boolean).join(" · "))),
    themeButton());
}

function sideCard(side, i) {
  const work = figure("run.work").sides[i], wall = figure("run.wall").sides[i];
  const runs = alone ? plural(side.processes, "process", "processes") : plural(side.runs, "run", "runs");
  return html("div.card",
    html("h3", chip(i), side.label, html("span.soft", ` · ${runs}`)),
    html("p", html("span.big", work.text), "\u2002", change("span", work, true)),
    html("p.soft", `without CUDA start-up · wall time ${wall.text} `, change("span", wall, true)));
}

function sentences() {
  const gates = (data.gates ?? []).map((gate) => html("li",
    html(gate.failed ? "span.bad" : "span.good", gate.failed ? "Failed " : "Passed "),
    html("code", gate.rule), ` is ${gate.failed}: ${gate.text}`));
  const items = [...gates, ...data.findings.map((text) => html("li", text))];
  return items.length + data.notes.length > 0 &&
    html("div.card", html("ul", items, data.notes.map((text) => html("li.soft", text))));
}

function wordsTable(title, rows) {
  return rows.length > 0 && table("table.words",
    [html("th", title), data.sides.map((_, i) => html("th", chip(i)))],
    rows.map(({ name, values }) =>
      html("tbody", html("tr", html("td.name", name), values.map((value) => html("td", value))))));
}

// A kernel's name can run to kilobytes. The whole of it is a click away.
function kernelName(name) {
  if (name.length <= LONGEST_NAME) return name;
  const short = name.replace(/^void |(\b\w+|\(anonymous namespace\))::/g, "").slice(0, LONGEST_NAME);
  return html("details.whole", html("summary", `${short}…`), html("code", name));
}

function rowsTable(title, rows, { metrics, label }) {
  const totals = rows.filter(isWork).flatMap((row) => row.sides.map((cell) => cell.total.value ?? 0));
  const longest = totals.reduce((a, b) => Math.max(a, b), 1);
  const bar = (cell, i) => cell.total.value > 0 &&
    html("div.bar", { style: `${tint(i).style}; width: ${(100 * cell.total.value) / longest}%` });
  const body = (row) => html("tbody", row.sides.map((cell, i) => html("tr",
    i === 0 && html("td.name", { rowspan: row.sides.length }, label(row.name)),
    !alone && html("td", chip(i)),
    html("td.track", isWork(row) && bar(cell, i)),
    metrics.map((name) => valueCells(cell[name], name !== "count" && name !== "bytes")))));
  const card = table("table.rows",
    [html("th.name", title), !alone && html("th"), html("th.track"),
      metrics.map((name) => [html("th", name), !alone && html("th")])],
    rows.slice(0, ROWS_AT_ONCE).map(body));
  return withTheRest(card, rows, ROWS_AT_ONCE, body);
}

// Adds a button for the rows that a table's card does not show yet.
function withTheRest(card, rows, shown, body) {
  const all = html("button", { type: "button" }, `Show all ${rows.length.toLocaleString("en")}`);
  all.onclick = () => { fill(card.firstChild, {}, rows.slice(shown).map(body)); all.remove(); };
  return fill(card, {}, [rows.length > shown && all]);
}

// In decades, wide enough for all of these rows.
function timeAxis(rows) {
  const ends = rows.flatMap((row) => row.sides.flatMap(({ buckets }) =>
    buckets.length ? [middle(buckets[0]), middle(buckets.at(-1))] : []));
  const from = Math.floor(Math.min(...ends)), to = Math.floor(Math.max(...ends)) + 1;
  const ticks = Array.from({ length: to - from + 1 }, (_, i) => [from + i, duration(10 ** (from + i))]);
  return { from, to, ticks };
}

function shares(buckets, axis) {
  const bins = Array((axis.to - axis.from) * BINS_PER_DECADE).fill(0);
  const calls = sum(buckets.map((bucket) => bucket[2]));
  for (const bucket of buckets)
    bins[Math.floor((middle(bucket) - axis.from) * BINS_PER_DECADE)] += bucket[2] / calls;
  return bins;
}

// Even one call gets two pixels, so that a long tail shows beside a tall peak.
function histogram(row, axis, width) {
  const sides = row.sides.map((cell) => shares(cell.buckets, axis));
  const top = Math.min(1, Math.ceil(Math.max(...sides.flat()) * 10) / 10);
  const up = { from: 0, to: top, ticks: [0, top / 2, top].map((v) => [v, `${Math.round(100 * v)}%`]) };
  const edge = (bin) => axis.from + bin / BINS_PER_DECADE;
  const outline = (bins, x, y) => bins.map((share, bin) => share === 0 ? "" :
    (bins[bin - 1] ? "" : `M${x(edge(bin))},${y(0)}`) +
    `V${Math.min(y(share), y(0) - 2)}H${x(edge(bin + 1))}` + (bins[bin + 1] ? "" : `V${y(0)}`)).join("");
  const tip = (bin) => [`${duration(10 ** edge(bin))} to ${duration(10 ** edge(bin + 1))}`,
    ...sides.map((bins, i) => `${alone ? "" : letter(i) + ": "}${Number((100 * bins[bin]).toPrecision(3))}%`)].join("\n");
  return frame(width, PLOT_HEIGHT, axis, up, (x, y) => [
    sides.map((bins, i) => svg("path", { class: "area", d: outline(bins, x, y), ...tint(i) })),
    sides[0].map((_, bin) => sides.some((bins) => bins[bin]) &&
      svg("rect", { class: "spot", x: x(edge(bin)), y: y(top), width: x(edge(1)) - x(edge(0)), height: y(0) - y(top) },
        svg("title", {}, tip(bin))))]);
}

// Across go the nines: 1 is the 90th percentile, 2 the 99th, and so on.
function percentiles(row, width) {
  const counts = row.sides.map((cell) => sum(cell.buckets.map((bucket) => bucket[2])));
  const to = Math.min(6, Math.max(1, Math.ceil(Math.log10(Math.max(...counts)))));
  const ticks = Array.from({ length: to + 1 }, (_, n) => [n, `p${Number((100 - 100 / 10 ** n).toFixed(4))}`]);
  const line = ({ buckets }, calls, x, y) => {
    let left = calls;
    return buckets.map((bucket, i) => {
      left -= bucket[2];
      const nines = Math.min(to, Math.log10(calls / Math.max(left, 0.5)));
      return `${i ? "V" : `M${x(0)},`}${y(middle(bucket)).toFixed(1)}H${x(nines).toFixed(1)}`;
    }).join("");
  };
  return frame(width, PLOT_HEIGHT, { from: 0, to, ticks }, timeAxis([row]), (x, y) =>
    row.sides.map((cell, i) => svg("path", { class: "curve", d: line(cell, counts[i], x, y), ...tint(i) })));
}

function plotCard(row, axis, { noun, label }) {
  const legend = row.sides.map((cell, i) => html("span", chip(i),
    cell.buckets.length ? `p50 ${cell.p50.text} · p99 ${cell.p99.text}` : `no such ${noun}`));
  return html("div.card", html("h3", label(row.name)), html("div.legend", legend), html("div.plots",
    plot(`${row.name}: share of calls by latency`, (width) => histogram(row, axis, width)),
    plot(`${row.name}: latency by percentile`, (width) => percentiles(row, width))));
}

function plotCards(allRows, sort) {
  const rows = allRows.filter((row) => isWork(row) && row.sides.some((cell) => cell.count.value > 1 && cell.buckets.length));
  if (rows.length === 0) return null;
  const axis = timeAxis(rows), stack = html("div.stack"), more = html("button", { type: "button" }, "Show more");
  const add = () => {
    stack.append(...rows.splice(0, sort.plots).map((row) => plotCard(row, axis, sort)), more);
    if (rows.length === 0) more.remove();
  };
  more.onclick = () => { add(); drawPlots(); };
  add();
  return [sort.noun === "call" && [html("h2", "Latency"),
    html("p.soft", "For each call: the share of calls by latency, on one log axis for all, and the latency by percentile.")], stack];
}

function rowsSection(title, noun, rows, choices) {
  const metrics = alone ? ["count", "total", "mean", "p50", "p90", "p99", "max"] : ["count", "total", "p50", "p90", "p99"];
  const sort = { noun, metrics, label: (name) => name, plots: 3, ...choices };
  return rows.length > 0 && [html("h2", title), rowsTable(noun, rows, sort), plotCards(rows, sort)];
}

function figuresTable(rows) {
  return table("table", [html("th"), data.sides.map((_, i) => [html("th", chip(i)), !alone && html("th")])],
    rows.map((row) => html("tbody", html("tr", html("td.name", row.words), row.sides.map((cell) => valueCells(cell, false))))));
}

function gpuSection() {
  const rows = data.figures.filter(({ name, sides }) => name.startsWith("gpu.") && sides.some((cell) => cell.value > 0));
  return rows.length > 0 && [html("h2", "GPU"), figuresTable(rows)];
}

// One row for each key that any side has.
function bySide(key, show) {
  const names = new Set(data.sides.flatMap((side) => Object.keys(side[key])));
  return [...names].map((name) => ({ name, values: data.sides.map((side) => show(side[key][name], side)) }));
}

function poolSection() {
  const rows = data.figures.filter(({ name, sides }) =>
    name === "pool.requests" || (name.startsWith("pool.") && sides.some((cell) => cell.value > 0)));
  const perRun = (count, side) => Math.round((count ?? 0) / side.runs).toLocaleString("en");
  return [html("h2", "Pool"), html("div.row",
    figuresTable(rows),
    html("div", html("div.stack", { style: "margin: 0" },
      wordsTable("hits by source", bySide("reuse", perRun)),
      wordsTable("forwarded to the driver", bySide("forwarded", perRun)))))];
}

const TOP_SITES = 10;

function sitesTable(title, weight) {
  const sites = data.sites.filter(weight).sort((a, b) => weight(b) - weight(a));
  const body = (site) => html("tbody", html("tr",
    html("td.name.site", html("details.whole", html("summary", site.lead),
      [site.call, ...site.frames].map((line) => html("p", html("code", line))))),
    [site.count.toLocaleString("en"), duration(site.allocate_ns + site.free_ns), bytes(site.bytes_at_peak),
      site.unfreed_blocks ? `${bytes(site.unfreed_bytes)} in ${plural(site.unfreed_blocks, "block", "blocks")}` : "none",
    ].map((text) => html("td", text))));
  if (sites.length === 0) return html("div.card.soft", `${title}: none`);
  const card = table("table.sites",
    [html("th.name.site", title), ["count", "time", "at the peak", "never freed"].map((name) => html("th", name))],
    sites.slice(0, TOP_SITES).map(body));
  return withTheRest(card, sites, TOP_SITES, body);
}

function sitesSection() {
  return data.sites?.length > 0 && [html("h2", "Call sites"), html("div.stack",
    sitesTable("by count", (site) => site.count),
    sitesTable("by time", (site) => site.allocate_ns + site.free_ns),
    sitesTable("by bytes at the peak", (site) => site.bytes_at_peak),
    sitesTable("blocks never freed", (site) => site.unfreed_bytes))];
}

fill(main, {}, [
  heading(),
  html("div.stack", html("div.row", data.sides.map(sideCard)), sentences(), wordsTable("what differs", data.differences)),
  gpuSection(),
  rowsSection("Kernels, on the GPU", "kernel", data.kernels, { label: kernelName }),
  rowsSection("Launches, by kernel", "kernel", data.launches, { label: kernelName }),
  rowsSection("Copies and memsets, on the GPU", "copy", data.copies, { metrics: ["count", "bytes", "total", "p50", "p99"] }),
  rowsSection("Ranges", "range", data.ranges),
  rowsSection("Calls in ranges", "range > call", data.range_calls, { metrics: ["count", "total", "mean"] }),
  rowsSection("Calls", "call", data.calls, { plots: PLOTS_AT_ONCE }),
  poolSection(),
  sitesSection(),
  html("details", html("summary", "Settings"), wordsTable("setting", bySide("settings", (value) => value || "(unset)"))),
]);
drawPlots();
