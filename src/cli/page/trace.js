// The page of an allocation trace.
const MEMORY_HEIGHT = 260;
const BARS_HEIGHT = 170;
const BLOCKS_AT_ONCE = 12;

const LIVE = { style: "--side: var(--side-1)" };
const RESERVED = { style: "--side: var(--side-0)" };
const count = (n) => n.toLocaleString("en");
const blocks = (n) => `${count(n)} ${n === 1 ? "block" : "blocks"}`;
const share = (part, whole) =>
  part === 0 ? "0%" : part === whole ? "100%" : part < whole / 1000 ? "<0.1%"
    : `${Math.min(99.9, (100 * part) / whole).toFixed(1)}%`;
const bar = (part, whole) =>
  html("td.track", html("div.bar", { style: `${LIVE.style}; width: ${(100 * part) / whole}%` }));

// Round values from `from` to `to`, at least `least` apart.
function steps(from, to, most, least = 0) {
  const rough = Math.max(least, (to - from) / most), power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((n) => n * power >= rough) * power;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

function table(titles, rows) {
  const heads = titles.map((title, i) => html(i ? "th" : "th.name", title));
  return html("div.card.scroll", html("table", html("thead", html("tr", heads)),
    rows.map((cells) => html("tbody", html("tr", cells)))));
}

function heading() {
  document.title = `gpushim trace: ${data.command}`;
  const pool = data.pool === "off" ? "pool off" : data.limit && `pool limit ${data.limit}`;
  const facts = [data.host, data.pid && `pid ${data.pid}`, duration(data.duration_ns), pool];
  return html("header",
    html("div", html("h1", "gpushim trace"), html("p", html("code", data.command)),
      html("p.soft", facts.filter(Boolean).join(" · "))),
    themeButton());
}

function cards() {
  const card = (title, figure, words) =>
    html("div.card", html("h3", title), html("p.big", figure), html("p.soft", words));
  const failed = data.failures ? `, ${count(data.failures)} failed` : "";
  return html("div.row",
    card("Peak live", bytes(data.peak_live_bytes), `${blocks(data.blocks_at_peak)}, at ${duration(data.peak_ns)}`),
    card("Peak reserved", bytes(data.peak_reserved_bytes), "held by the pool, live or idle"),
    card("Hit rate", share(data.hits, data.allocations), `${count(data.allocations)} requested${failed}`),
    card("Never freed", bytes(data.left_bytes), `${blocks(data.left_blocks)} at the end`));
}

function drawMemory(width) {
  const at = (slot) => data.first_ns + slot * data.slot_ns;
  const from = at(0), to = at(data.slots.length);
  const top = Math.max(1, data.peak_live_bytes, data.peak_reserved_bytes) * 1.06, unit = 1024 ** unitOf(top / 2);
  const [name, worth] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, w]) => to >= w) ?? ["ns", 1];
  const across = { from, to, ticks: steps(from, to, width / 110, 1).map((v) => [v, `${Number((v / worth).toPrecision(9))} ${name}`]) };
  const up = { from: 0, to: top, ticks: steps(0, top / unit, 6).map((v) => [v * unit, `${Number(v.toPrecision(6))}${UNITS[unitOf(unit)][0]}`]) };
  return frame(width, MEMORY_HEIGHT, across, up, (x, y) => {
    const edge = (column) => data.slots.flatMap((slot, i) =>
      [i, i + 1].map((end) => `${x(at(end)).toFixed(1)},${y(slot[column]).toFixed(1)}`));
    return [
      svg("polygon", { class: "area", ...LIVE, points: [...edge(1), ...edge(0).reverse()].join(" ") }),
      data.peak_reserved_bytes > 0 && svg("polyline", { class: "curve", ...RESERVED, points: edge(2).join(" ") }),
      svg("circle", { cx: x(data.peak_ns), cy: y(data.peak_live_bytes), r: 4, fill: "var(--ink)" }),
      data.slots.map(([least, most, reserved], i) =>
        svg("rect", { class: "spot", x: x(at(i)), width: x(at(1)) - x(from), y: y(top), height: y(0) - y(top) },
          svg("title", {}, `${duration(at(i))}: ${bytes(least)} to ${bytes(most)} live, ${bytes(reserved)} reserved`)))];
  });
}

function memory() {
  const key = (tint, words) => html("span", html("span.chip", tint, "\u00a0"), words);
  return html("div.card",
    html("div.legend", key(LIVE, "live: the least and the most at each moment"),
      data.peak_reserved_bytes > 0 && key(RESERVED, "reserved by the pool"), html("span", "● the peak")),
    plot("Live and reserved bytes over time", drawMemory));
}

// `bins` are [count, bytes]; bin i lies between edge(i) and edge(i + 1).
function histogram(title, bins, edge) {
  const first = bins.findIndex(([n]) => n), last = bins.findLastIndex(([n]) => n);
  if (first < 0) return html("div.card", html("h3", title), html("p.soft", "None."));
  const top = Math.max(...bins.map(([n]) => n));
  const short = new Intl.NumberFormat("en", { notation: "compact" }).format;
  const places = Array.from({ length: last - first + 2 }, (_, i) => first + i);
  const draw = (width) => frame(width, BARS_HEIGHT,
    { from: first, to: last + 1, ticks: places.filter((_, i) => i % Math.ceil(places.length / (width / 70)) === 0).map((i) => [i, edge(i)]) },
    { from: 0, to: top, ticks: steps(0, top, 5, 1).map((v) => [v, short(v)]) },
    (x, y) => bins.map(([n, size], i) => n > 0 &&
      svg("rect", { class: "area", ...LIVE, x: x(i) + 1, width: Math.max(1, x(i + 1) - x(i) - 2), y: y(n), height: y(0) - y(n) },
        svg("title", {}, `${edge(i)} to ${edge(i + 1)}: ${blocks(n)}, ${bytes(size)}`))));
  return html("div.card", html("h3", title), plot(title, draw));
}

const sizeEdge = (i) => bytes(i ? 2 ** (i - 1) : 0);

function blockRow(block) {
  const stream = { "0x0": "none", "0x1": "default", "0x2": "per-thread" }[block.stream] ?? block.stream;
  const lived = block.ended_ns === null ? "never freed" : duration(block.ended_ns - block.born_ns);
  return [html("td.name", html("code", block.address)), html("td", bytes(block.size)),
    [block.call, block.served, block.device < 0 ? "?" : String(block.device), stream, String(block.thread),
      duration(block.born_ns), lived].map((text) => html("td", text))];
}

function peak() {
  const titles = ["address", "size", "call", "served", "GPU", "stream", "thread", "allocated at", "lived"];
  const rest = data.largest.slice(BLOCKS_AT_ONCE);
  const classes = data.sizes_at_peak.map(([n, size], i) => n > 0 && [
    html("td.name", `${sizeEdge(i)} to ${sizeEdge(i + 1)}`), html("td", count(n)), html("td", bytes(size)),
    html("td", share(size, data.peak_live_bytes)), bar(size, data.peak_live_bytes)]);
  return [html("h2", "Alive at the peak"),
    html("div.stack", table(titles, data.largest.slice(0, BLOCKS_AT_ONCE).map(blockRow))),
    rest.length > 0 && html("details", html("summary", `The next ${blocks(rest.length)}`), table(titles, rest.map(blockRow))),
    html("div.stack", table(["all of them, by size", "blocks", "bytes", "share", ""], classes.filter(Boolean).reverse()))];
}

function served() {
  return table(["served", "count", "mean time", "share", ""],
    [...data.served].sort((a, b) => b.count - a.count).map((way) => [
      html("td.name", way.words), html("td", count(way.count)), html("td", duration(way.total_ns / way.count)),
      html("td", share(way.count, data.allocations)), bar(way.count, data.allocations)]));
}

fill(main, {}, [
  heading(),
  html("div.stack", data.notes.map((note) => html("div.card", html("p.bad", note))), cards()),
  data.slots.length > 0 && [html("h2", "Memory over time"), memory()],
  data.largest.length > 0 && peak(),
  data.allocations > 0 ? [
    html("h2", "All allocations"),
    html("div.stack",
      html("div.row", histogram("Sizes", data.sizes, sizeEdge),
        histogram("Lifetimes of the freed blocks", data.lifetimes, (i) => duration(10 ** i))),
      served())] : html("h2", "The trace holds no allocation.")]);
drawPlots();
