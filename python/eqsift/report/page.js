// Choosing a formula, and drawing it against the data.

const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector) => document.querySelectorAll(selector);
const against = document.getElementById("against");
const extent = (values) => [Math.min(...values), Math.max(...values)];
let chosen = data.pick;

function floats(base64, Kind = Float64Array) {
  return Float64Array.from(new Kind(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer));
}

function drawFront() {
  const sizes = data.members.map((member) => member.complexity);
  const positive = data.members.map((member) => member.error).filter((error) => error > 0);
  const log = data.members.every((member) => member.error >= 0) && Math.max(...positive) > 30 * Math.min(...positive);
  // An error of zero has no place on a log axis, so it stands under the others.
  const errors = data.members.map((member) => member.error || (log ? Math.min(...positive) / 100 : 0));
  const chart = new Chart(document.getElementById("front"), axis("Complexity", [0, ...sizes]), axis(data.errorName, errors, log));
  const twice = (values) => values.flatMap((value) => [value, value]);
  chart.line(twice(sizes).slice(1), twice(errors), "stairs");
  sizes.forEach((size, i) => {
    const place = { cx: chart.x(size), cy: chart.y(errors[i]) };
    add(add(chart.svg, "circle", { ...place, r: 4, "data-choose": i }), "title", {}, data.members[i].text);
    if (i === data.pick) add(chart.svg, "circle", { ...place, r: 9.5, class: "ring" });
  });
}

function drawData() {
  const member = data.members[chosen], y = floats(data.y);
  const residuals = floats(member.residuals, Float32Array).map((value) => value * member.scale);
  const predicted = y.map((value, i) => value - residuals[i]);
  const svg = document.getElementById("fit"), measured = axis(data.target, y, data.logY);
  const asideY = floats(data.aside?.y ?? ""), asidePredicted = floats(data.aside?.predicted[chosen] ?? "");
  const asideInput = (index) => floats(data.aside?.inputs[index] ?? "");
  if (member.curve) {
    const input = data.inputs[member.input], x = floats(input.values);
    const chart = new Chart(svg, axis(input.name, x, input.log), measured);
    chart.dots(x, y);
    chart.line(floats(input.grid), floats(member.curve));
    chart.crosses(asideInput(member.input), asideY);
  } else {
    const both = [...y, ...predicted], log = data.logY && predicted.every((value) => value > 0);
    const chart = new Chart(svg, axis("Formula", both, log), axis(data.target, both, log));
    const ends = extent(both.filter(Number.isFinite));
    chart.dots(predicted, y);
    chart.line(ends, ends);
    chart.crosses(asidePredicted, asideY);
  }
  const other = data.inputs[against.value];
  const x = other ? floats(other.values) : predicted;
  const across = other ? axis(other.name, x, other.log) : axis("Formula", x, data.logY && x.every((value) => value > 0));
  const { reach } = member, isOff = (_, i) => Math.abs(residuals[i]) > reach;
  const chart = new Chart(document.getElementById("residuals"), across, axis("Residual", [-reach, reach]));
  chart.dots(x, residuals.map((value, i) => (isOff(value, i) ? NaN : value)));
  chart.arrows(x.filter(isOff), residuals.filter(isOff));
  chart.line(extent(x.filter(Number.isFinite)), [0, 0]);
  chart.crosses(other ? asideInput(against.value) : asidePredicted, asideY.map((value, i) => value - asidePredicted[i]));
}

function choose(index) {
  if (!data.members[index]) return;
  chosen = index;
  for (const part of all("[data-member]")) part.hidden = Number(part.dataset.member) !== index;
  for (const mark of all("[data-choose]")) mark.classList.toggle("chosen", Number(mark.dataset.choose) === index);
  fitEquation();
  if (data.y) drawData();
}

// The equation's box keeps its size, so that the front does not move under the pointer.
function fitEquation() {
  const box = document.querySelector(".headline:not([hidden]) .equation");
  for (let size = 30; size >= 11; size--) {
    box.style.fontSize = `${size}px`;
    if (box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight) break;
  }
}

function show(language) {
  for (const part of all("[data-language]")) part.hidden = part.dataset.language !== language;
  for (const tab of all("[data-show]")) tab.classList.toggle("chosen", tab.dataset.show === language);
}

async function copy(button) {
  const text = button.closest("aside").querySelector("pre:not([hidden])");
  getSelection().selectAllChildren(text);
  const written = navigator.clipboard?.writeText(text.textContent) ?? Promise.reject();
  button.textContent = await written.then(() => "Copied", () => "Press Ctrl+C");
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function act({ target }) {
  const mark = target.closest("[data-choose]");
  if (mark) choose(Number(mark.dataset.choose));
  else if (target.dataset.show) show(target.dataset.show);
  else if (target.matches(".copy")) copy(target);
}

addEventListener("click", act);
addEventListener("resize", fitEquation);
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== against) choose(chosen + step);
  else if (event.key === "Enter" && event.target.matches("tr")) act(event);
});
if (data.y) {
  against.add(new Option("the formula", "formula"));
  data.inputs.forEach((input, i) => against.add(new Option(input.name, i)));
  if (data.members[chosen].curve) against.value = data.members[chosen].input;
  against.addEventListener("change", drawData);
}
drawFront();
choose(chosen);
show(document.querySelector("[data-show]").dataset.show);
