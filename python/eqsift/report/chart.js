// Axes, dots and lines in SVG.
"use strict";

const WIDTH = 380, HEIGHT = 290, LEFT = 62, RIGHT = 8, TOP = 8, BOTTOM = 42;

function add(parent, tag, attributes, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function tickLabel(value, step) {
  const size = Math.abs(value);
  const digits = Math.min(15, Math.max(1, Math.floor(Math.log10(size || 1)) - Math.floor(Math.log10(step) + 1e-9) + 1));
  const rounded = Number(value.toPrecision(digits));
  const text = size && (size < 1e-3 || size >= 1e5) ? rounded.toExponential().replace("e+", "e") : String(rounded);
  return text.replaceAll("-", "−");
}

// An axis that covers `values`. On a log axis, what is not positive is left off.
function axis(title, values, log = false) {
  const warp = log ? Math.log10 : (value) => value;
  const shown = Array.from(values, warp).filter(Number.isFinite);
  let low = shown.length ? Math.min(...shown) : 0, high = shown.length ? Math.max(...shown) : 0;
  const margin = 0.05 * (high - low) || 0.1 * Math.abs(high) || 1;
  low -= margin;
  high += margin;
  const rough = (high - low) / 6, unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(log ? 1 : 0, unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough));
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => {
    const at = (first + i) * step;
    return log ? [10 ** at, tickLabel(10 ** at, 10 ** at)] : [at, tickLabel(at, step)];
  });
  if (log && high - low < 2.5) {
    const decades = [0, 1, 2, 3].map((i) => 10 ** (Math.floor(low) + i));
    const between = decades.flatMap((decade) => [2 * decade, 5 * decade]).filter((at) => warp(at) > low && warp(at) < high);
    ticks.push(...between.map((at) => [at, tickLabel(at, at)]));
  }
  return { title, ticks, share: (value) => (warp(value) - low) / (high - low) };
}

class Chart {
  constructor(svg, across, up) {
    this.svg = svg;
    this.x = (value) => LEFT + across.share(value) * (WIDTH - LEFT - RIGHT);
    this.y = (value) => HEIGHT - BOTTOM - up.share(value) * (HEIGHT - BOTTOM - TOP);
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
    for (const [value, label] of across.ticks) {
      const x = this.x(value);
      add(svg, "line", { class: "grid", x1: x, x2: x, y1: TOP, y2: HEIGHT - BOTTOM });
      add(svg, "text", { x, y: HEIGHT - BOTTOM + 16, "text-anchor": "middle" }, label);
    }
    for (const [value, label] of up.ticks) {
      const y = this.y(value);
      add(svg, "line", { class: "grid", x1: LEFT, x2: WIDTH - RIGHT, y1: y, y2: y });
      add(svg, "text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, label);
    }
    const title = { class: "title", "text-anchor": "middle" };
    add(svg, "text", { ...title, x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 5 }, across.title);
    add(svg, "text", { ...title, transform: `translate(11 ${(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)` }, up.title);
  }

  // Each point's place as text, or null if it is off the chart.
  places(xs, ys) {
    return Array.from(xs, (value, i) => {
      const x = this.x(value), y = this.y(ys[i]);
      return Number.isFinite(x) && y >= TOP && y <= HEIGHT - BOTTOM ? `${x.toFixed(1)} ${y.toFixed(1)}` : null;
    });
  }

  dots(xs, ys) {
    const [width, opacity] = xs.length > 500 ? [3.2, 0.4] : xs.length > 60 ? [4.5, 0.6] : [7, 0.85];
    const group = add(this.svg, "g", { class: "dots", "stroke-width": width, "stroke-opacity": opacity });
    for (const place of this.places(xs, ys)) if (place) add(group, "path", { d: `M${place}h0` });
  }

  // Points that are off the chart, at its top or bottom edge.
  arrows(xs, ys) {
    xs.forEach((value, i) => {
      const [y, back] = ys[i] > 0 ? [TOP, 7] : [HEIGHT - BOTTOM, -7];
      const arrow = add(this.svg, "path", { class: "off", d: `M${this.x(value).toFixed(1)} ${y}l4 ${back}h-8z` });
      add(arrow, "title", {}, ys[i].toPrecision(3));
    });
  }

  // Rows that were set aside. One that is off the chart stands at its edge.
  crosses(xs, ys) {
    const within = (place, low, high, otherwise) => (Number.isNaN(place) ? otherwise : Math.min(Math.max(place, low), high));
    xs.forEach((value, i) => {
      const x = within(this.x(value), LEFT, WIDTH - RIGHT, LEFT), y = within(this.y(ys[i]), TOP, HEIGHT - BOTTOM, HEIGHT - BOTTOM);
      const cross = add(this.svg, "path", { class: "aside", d: `M${x.toFixed(1)} ${y.toFixed(1)}m-4 -4l8 8m0 -8l-8 8` });
      add(cross, "title", {}, `${value.toPrecision(4)}, ${ys[i].toPrecision(4)}`);
    });
  }

  line(xs, ys, kind = "curve") {
    const steps = this.places(xs, ys).map((place, i, all) => (place ? (all[i - 1] ? "L" : "M") + place : ""));
    add(this.svg, "path", { class: kind, d: steps.join("") });
  }
}
