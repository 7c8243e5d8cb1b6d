// What every page shares. Text from a report only ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

// html("td.name", "text") or html("td", {colspan: 2}, child, [more children]).
function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, children[0]?.constructor === Object ? children.shift() : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function duration(ns) {
  const [unit, worth] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, w]) => ns >= w) ?? ["ns", 1];
  return `${Number((ns / worth).toPrecision(3))} ${unit}`;
}

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const unitOf = (n) => Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, n)) / 10));
const bytes = (n) => {
  const scaled = n / 1024 ** unitOf(n);
  return `${scaled >= 1000 ? Math.round(scaled) : Number(scaled.toPrecision(3))} ${UNITS[unitOf(n)]}`;
};

function themeButton() {
  const root = document.documentElement.classList;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const button = html("button", { type: "button" });
  const choose = (dark) => {
    root.toggle("dark", dark);
    button.textContent = dark ? "Light" : "Dark";
  };
  choose(system.matches);
  system.onchange = () => choose(system.matches);
  button.onclick = () => choose(!root.contains("dark"));
  return button;
}

// A plot is drawn at its real width, so that its labels keep their size on any screen.
const plots = new Map();

function plot(label, draw) {
  const box = html("div.plot", { role: "img", "aria-label": label });
  plots.set(box, draw);
  return box;
}

function drawPlots() {
  const widths = [...plots.keys()].map((box) => box.clientWidth);
  [...plots].forEach(([box, draw], i) => widths[i] && box.replaceChildren(draw(widths[i])));
}
addEventListener("resize", drawPlots);

// Each axis is {from, to, ticks: [[value, label]]}. `marks` gets the two scales.
function frame(width, height, across, up, marks) {
  const left = 46, right = width - 18, top = 8, bottom = height - 20;
  const x = (v) => left + ((v - across.from) / (across.to - across.from)) * (right - left);
  const y = (v) => bottom - ((v - up.from) / (up.to - up.from)) * (bottom - top);
  const thin = (ticks, room) => ticks.filter((_, i) => i % Math.ceil(ticks.length / room) === 0);
  return svg("svg", { width, height },
    thin(across.ticks, (right - left) / 44).map(([v, label]) => [
      svg("line", { class: "grid", x1: x(v), x2: x(v), y1: top, y2: bottom }),
      svg("text", { x: x(v), y: height - 4, "text-anchor": "middle" }, label)]),
    thin(up.ticks, (bottom - top) / 16).map(([v, label]) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(v), y2: y(v) }),
      svg("text", { x: left - 6, y: y(v) + 4, "text-anchor": "end" }, label)]),
    marks(x, y));
}
