const byId = (id) => document.getElementById(id);
const SIDES = [0, 1];
// Plotly reads a few HTML tags in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function draw(side) {
  const points = POINTS[byId("corpus").value];
  const scheme = points[0].plutchik ? byId("scheme").value : "ekman";
  const label = byId(`label${side}`).value;
  const traces = Object.entries(COLOURS).map(([emotion, color]) => {
    const own = points.filter((point) => point.label === label && point[scheme] === emotion);
    const [x, y, z] = ["x", "y", "z"].map((axis) => own.map((point) => point[axis]));
    const hovertext = own.map((point) => asText(point.text));
    return { type: "scatter3d", mode: "markers", name: emotion, x, y, z, hovertext,
             hoverinfo: "text+name", marker: { size: 3, color } };
  });
  // Both panels span the whole sample, so that a place means the same in each.
  const axis = (name, index) => {
    const values = points.map((point) => point[name]);
    return [`${name}axis`, { title: { text: `PC${index + 1}` }, showticklabels: false,
                             range: [Math.min(...values), Math.max(...values)] }];
  };
  const layout = {
    scene: { ...Object.fromEntries(["x", "y", "z"].map(axis)), aspectmode: "cube" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    showlegend: true,
    legend: { orientation: "h", itemsizing: "constant" },
  };
  const config = { responsive: true, displayModeBar: false, scrollZoom: false };
  return Plotly.react(`plot${side}`, traces.filter((trace) => trace.x.length), layout, config);
}

function chooseCorpus() {
  const labels = [...new Set(POINTS[byId("corpus").value].map((point) => point.label))].sort();
  return Promise.all(SIDES.map((side) => {
    const select = byId(`label${side}`);
    select.replaceChildren(...labels.map((label) => new Option(label, label)));
    select.selectedIndex = side * (labels.length - 1);
    return draw(side);
  }));
}

byId("corpus").onchange = chooseCorpus;
byId("scheme").onchange = () => SIDES.forEach(draw);
chooseCorpus().then(() => SIDES.forEach((side) => {
  byId(`label${side}`).onchange = () => draw(side);
  byId(`plot${side}`).on("plotly_relayouting", (change) => {
    Plotly.relayout(`plot${1 - side}`, { "scene.camera": change["scene.camera"] });
  });
}));
