
// Draws each run's charts.
const numbers = (text) => new Float64Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);

function draw(parent, panel) {
  const [dots, line, band] = [panel.dots, panel.line, panel.band].map((pair) => pair.map(numbers));
  const svg = add(parent, "section", {}).appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", `${panel.up} against ${panel.across}`);
  const chart = new Chart(svg, axis(panel.across, [...dots[0], ...line[0]]), axis(panel.up, [...dots[1], ...line[1]]));
  if (band.length) {
    const within = (value) => Math.min(Math.max(chart.y(value), TOP), HEIGHT - BOTTOM).toFixed(1);
    const [low, high] = band.map((edge) => Array.from(edge, (value, i) => `${chart.x(line[0][i]).toFixed(1)} ${within(value)}`));
    add(svg, "path", { class: "band", d: `M${[...low, ...high.reverse()].join("L")}z` });
  }
  chart.dots(...dots);
  chart.line(...line);
}

JSON.parse(document.getElementById("data").textContent).forEach((panels, run) => {
  for (const panel of panels) draw(document.querySelector(`[data-run="${run}"]`), panel);
});
