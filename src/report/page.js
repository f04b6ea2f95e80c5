// Draws what page.cpp prepared. Labels enter the page only as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
const [ink, gain, loss, rule] = ["#1c2430", "#1667c9", "#c62f2f", "#e3e7ec"];

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#465060";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.display = false;

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function heading(parent, tag, text) {
  const element = add(parent, tag, text);
  if (data.simulated) add(element, "span", "simulated", "badge");
}

function section(title, explanation, shortTitle = title) {
  const element = add(main, "section");
  element.id = `section-${main.children.length}`;
  add(document.querySelector("nav"), "a", shortTitle).href = `#${element.id}`;
  heading(element, "h2", title);
  if (explanation) add(element, "p", explanation);
  return element;
}

const isLoss = text => /(^| )0\.\d+×$|WRONG|failed|no room/i.test(text);

function numbers(parent, lines, open) {
  const folder = add(parent, "details");
  folder.open = open;
  add(folder, "summary", "Numbers");
  const table = add(add(folder, "div", "", "scroll"), "table");
  lines.forEach((line, index) => {
    const row = add(table, "tr");
    line.forEach((text, column) => add(row, index ? "td" : "th", text, column && isLoss(text) ? "loss" : ""));
  });
}

// Each contender keeps one colour and one marker throughout. The subjects of comparisons are blue and bold.
const blues = [gain, "#00a3c4", "#5b3fd1", "#0b3c7a"];
const others = ["#e07b00", "#7a8594", "#2e9150", "#b8408f", "#8a5a2b", "#b5a300"];
const markers = [["circle", "●"], ["rect", "■"], ["triangle", "▲"], ["rectRot", "◆"]];

function styleOf(name) {
  const subjects = [...new Set(data.subjects)];
  const bold = subjects.includes(name);
  const index = (bold ? subjects : data.contenders.filter(other => !subjects.includes(other))).indexOf(name);
  const palette = bold ? blues : others;
  const [marker, glyph] = markers[(index + (bold ? 0 : 1)) % markers.length];
  return {colour: palette[index % palette.length], marker, glyph, bold};
}

function tickText(value, unit) {
  const scales = {ns: [1000, ["ns", "µs", "ms", "s"]], bytes: [1024, ["B", "KiB", "MiB", "GiB"]]};
  const [step, names] = scales[unit] ?? [Infinity, [unit]];
  let index = 0;
  for (; value >= step && index + 1 < names.length; ++index) value /= step;
  return `${Number(value.toPrecision(3))}${unit === "×" ? "" : " "}${names[index]}`;
}

// A logarithmic axis around the values, with about `room` round ticks at most.
function logAxis(values, unit, room) {
  const [min, max] = [Math.min(...values) / 1.25, Math.max(...values) * 1.25];
  const powers = (base, factors) => Array.from({length: 80}, (_, i) => factors.map(f => f * base ** (i - 20))).flat();
  const choices = unit === "bytes" ? [2, 4, 8, 32, 1024].map(base => powers(base, [1]))
                                   : [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].map(f => powers(10, f));
  const fitting = [...choices, powers(100, [1])].map(ticks => ticks.filter(tick => tick >= min && tick <= max));
  const ticks = fitting.find(choice => choice.length <= room) ?? fitting.at(-1);
  return {
    type: "logarithmic", min, max, grid: {color: rule},
    afterBuildTicks: axis => { axis.ticks = ticks.map(value => ({value})); },
    ticks: {autoSkip: false, maxRotation: 0, callback: value => tickText(value, unit)},
  };
}

// An axis with a labelled band for each row, on which points may lie between the labels.
function rowAxis(labels) {
  return {
    type: "linear", reverse: true, min: -0.5, max: labels.length - 0.5, grid: {display: false},
    afterBuildTicks: axis => { axis.ticks = labels.map((_, value) => ({value})); },
    afterFit: axis => { axis.width += 32; },  // Chart.js leaves the longest label a little short of room.
    ticks: {autoSkip: false, padding: 8, color: ink, callback: value => labels[value]},
  };
}

function stroke(context, colour, x0, y0, x1, y1) {
  context.save();
  context.strokeStyle = colour;
  context.lineWidth = 1.5;
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  context.stroke();
  context.restore();
}

// Draws each point's quartiles along the given axis.
const whiskers = along => ({
  id: "whiskers",
  beforeDatasetsDraw({ctx, scales: {x, y}, data: {datasets}}) {
    for (const {data: points, borderColor} of datasets) {
      for (const point of points) {
        const end = value => [x.getPixelForValue(along === "x" ? value : point.x), y.getPixelForValue(along === "y" ? value : point.y)];
        stroke(ctx, borderColor, ...end(point.low), ...end(point.high));
      }
    }
  },
});

// Shades every other band of a row axis.
const bands = {
  id: "bands",
  beforeDraw({ctx, scales: {y}, chartArea: {left, width, height}}) {
    ctx.fillStyle = "#1c243009";
    for (let row = 0; row < y.max; row += 2) ctx.fillRect(left, y.getPixelForValue(row - 0.5), width, height / (y.max + 0.5));
  },
};

// Tints the side of 1× on which the subject loses.
const parity = {
  id: "parity",
  beforeDraw({ctx, scales: {x}, chartArea: {left, top, bottom}}) {
    ctx.fillStyle = "#fdf0f0";
    ctx.fillRect(left, top, x.getPixelForValue(1) - left, bottom - top);
  },
  beforeDatasetsDraw({ctx, scales: {x}, chartArea: {top, bottom}}) {
    stroke(ctx, ink, x.getPixelForValue(1), top, x.getPixelForValue(1), bottom);
  },
};

function plot(parent, description, height, datasets, scales, ...plugins) {
  const frame = add(parent, "div", "", "plot");
  frame.style.height = `${height}px`;
  const canvas = add(frame, "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  const tooltip = {callbacks: {title: () => "", label: item => item.raw.text}};
  // The frames get their widths only once all of them are there.
  queueMicrotask(() => new Chart(canvas, {type: "scatter", data: {datasets}, options: {scales, plugins: {tooltip}}, plugins}));
}

// One dataset for each contender. `place` gives a figure's coordinates.
function datasetsOf(table, rows, showLine, place) {
  return table.contenders.map((name, column) => {
    const {colour, marker, bold} = styleOf(name);
    const points = rows.flatMap((row, index) => {
      const figure = row.figures[column];
      return figure ? [{...figure, ...place(figure, row, index, column), text: `${name}, ${row.label}: ${figure.text}`}] : [];
    });
    return {data: points, showLine, borderColor: colour, backgroundColor: colour, pointStyle: marker,
            borderWidth: bold ? 2.5 : 1.25, pointBorderWidth: 1, pointRadius: showLine ? 3 : 4, order: bold ? 0 : 1};
  });
}

const extremes = rows => rows.flatMap(row => row.figures).flatMap(figure => figure ? [figure.low || figure.median, figure.high] : []);

function drawSweep(parent, table, rows) {
  const cell = add(parent, "div");
  add(cell, "h3", rows[0].name);
  const x = {...logAxis(rows.map(row => row.bytes), "bytes", 6), title: {display: true, text: table.axis}};
  const datasets = datasetsOf(table, rows, true, (figure, row) => ({x: row.bytes, y: figure.median}));
  plot(cell, `${table.label}: ${rows[0].name}`, 240, datasets, {x, y: logAxis(extremes(rows), table.unit, 7)}, whiskers("y"));
}

function drawCases(parent, table, rows) {
  const count = table.contenders.length;
  const datasets = datasetsOf(table, rows, false,
                              (figure, row, index, column) => ({x: figure.median, y: index + 0.6 * (column - (count - 1) / 2) / count}));
  const scales = {x: logAxis(extremes(rows), table.unit, 10), y: rowAxis(rows.map(row => row.label))};
  plot(parent, table.label, 40 + rows.length * (20 + 2 * count), datasets, scales, bands, whiskers("x"));
}

function drawTable(table) {
  const element = section(table.label, `${table.title}. ${table.moreIsBetter ? "More" : "Less"} is better.`);
  const legend = add(element, "div", "", "legend");
  for (const name of table.contenders) {
    const entry = add(legend, "span");
    add(entry, "b", styleOf(name).glyph).style.color = styleOf(name).colour;
    entry.append(name);
  }
  const drawn = table.rows.filter(row => row.figures.some(Boolean));
  const sweeps = [...new Set(drawn.map(row => row.name))]
                     .map(name => drawn.filter(row => row.name === name && row.bytes)).filter(rows => rows.length > 1);
  const grid = add(element, "div", "", "plots");
  for (const rows of sweeps) drawSweep(grid, table, rows);
  const singles = drawn.filter(row => !sweeps.flat().includes(row));
  if (singles.length) drawCases(element, table, singles);
  numbers(element, table.lines, table.lines.some(line => line.includes("WRONG") || line.includes("failed")));
}

function drawSummary({title, strips, lines}) {
  const element = section(title, "A dot is one case, and red if it is slower. A diamond is the geometric mean, which is also given at the right.",
                          title.split(":")[0]);
  const scatter = (index, count) => count > 1 ? 0.5 * (index / (count - 1) - 0.5) : 0;
  const dots = strips.flatMap(({cases}, row) => cases.map((one, i) => ({...one, x: one.ratio, y: row + scatter(i, cases.length)})));
  const means = strips.flatMap(({mean, text, cases}, y) => cases.length ? [{x: mean, y, text: `mean: ${text}`}] : []);
  const datasets = [
    {data: means, pointStyle: "rectRot", pointRadius: 7, backgroundColor: ink, borderColor: "#fff"},
    {data: dots, pointRadius: 3.5, borderWidth: 0, backgroundColor: dots.map(dot => (dot.lost ? loss : gain) + "a0")},
  ];
  const verdicts = strips.map(({text, faults, cases}) => [cases.length ? text : "", faults ? `${faults} FAILED` : ""].join(" ").trim());
  const right = {...rowAxis(verdicts), position: "right"};
  Object.assign(right.ticks, {font: {weight: "600"}, color: verdicts.map(text => isLoss(text) ? loss : ink)});
  const scales = {x: logAxis([0.5, 2, ...dots.map(dot => dot.x)], "×", 12), y: rowAxis(strips.map(strip => strip.label)), right};
  plot(element, title, 40 + strips.length * Math.max(24, 72 / strips.length), datasets, scales, parity, bands);
  numbers(element, lines, false);
}

function drawMatrix() {
  const element = section("Placement", "Where the ranks ran, and the round trip of a small message between each two.");
  const tints = {"same core": "#f1e4f7", "same cache": "#dcf2e3", "same host": "#dcebfb", "across hosts": "#fdeccd",
                 "host to DPU": "#fbdcd5", "DPU to DPU": "#e3e0fa", "inside a DPU": "#d9f1f2"};
  const table = add(add(element, "div", "", "scroll"), "table", "", "matrix");
  const head = add(table, "tr");
  for (const text of ["", ...data.matrix.map(rank => rank.label.split(":")[0])]) add(head, "th", text);
  data.matrix.forEach(({label, links}, from) => {
    const row = add(table, "tr");
    add(row, "td", label);
    links.forEach(({placement, text}, to) => {
      const cell = add(row, "td", from === to ? "" : text);
      cell.style.background = from === to ? "#f5f6f8" : tints[placement];
      if (from !== to) add(cell, "small", placement);
    });
  });
}

function drawDetails() {
  const element = section(data.simulated ? "Parameters" : "Machine and method");
  const table = add(element, "table", "", "facts");
  for (const fact of [...data.details, ...data.notes.map(note => ["note", note])]) {
    const row = add(table, "tr");
    for (const text of fact) add(row, "td", text);
  }
}

document.title = data.title;
heading(main, "h1", data.title);
data.summaries.forEach(drawSummary);
if (data.matrix.length) drawMatrix();
data.tables.forEach(drawTable);
drawDetails();
// Queued behind the plots, this tells a test that all of them were drawn.
queueMicrotask(() => { document.body.dataset.plots = Object.keys(Chart.instances).length; });
