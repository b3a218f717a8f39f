const byId = (id) => document.getElementById(id);
const SIDES = [0, 1];
const AXES = ["x", "y", "z"];
const DISTANCE = 1.9;
let camera;
let dragged; // the side that the reader turned last

function draw(side) {
  const points = POINTS[byId("corpus").value];
  const scheme = byId("scheme").value;
  const label = byId(`label${side}`).value;
  const emotions = [...byId("shown").querySelectorAll(":checked")].map((box) => box.value);
  const traces = emotions.map((emotion) => {
    const own = points.filter((point) => point.label === label && point[scheme] === emotion);
    const [x, y, z] = AXES.map((axis) => own.map((point) => point[axis]));
    // The text goes below the plot, where a narrow screen has room for it.
    return { type: "scatter3d", mode: "markers", name: emotion, x, y, z, hoverinfo: "none",
             customdata: own.map((point) => point.text), marker: { size: 3, color: COLOURS[emotion] } };
  });
  // Both panels span the whole sample, so that a place means the same in each.
  const axis = (name, index) => {
    const values = points.map((point) => point[name]);
    return [`${name}axis`, { title: { text: `PC${index + 1}` }, showticklabels: false, gridcolor: "#888",
                             zeroline: false, range: [Math.min(...values), Math.max(...values)] }];
  };
  const layout = {
    scene: { ...Object.fromEntries(AXES.map(axis)), aspectmode: "cube", camera },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    font: { color: "#888", size: 13 },
    showlegend: false,
  };
  // Without any trace, Plotly would draw flat axes.
  const empty = { type: "scatter3d", x: [], y: [], z: [] };
  const config = { responsive: true, displayModeBar: false, scrollZoom: false };
  return Plotly.react(`plot${side}`, [...traces.filter((trace) => trace.x.length), empty], layout, config);
}

const drawBoth = () => Promise.all(SIDES.map(draw));

function readAngle() {
  const angle = (byId("angle").value * Math.PI) / 180;
  camera = { eye: { x: DISTANCE * Math.cos(angle), y: DISTANCE * Math.sin(angle), z: 1.1 } };
}

function listLabels() {
  const labels = [...new Set(POINTS[byId("corpus").value].map((point) => point.label))].sort();
  for (const side of SIDES) {
    const select = byId(`label${side}`);
    select.replaceChildren(...labels.map((label) => new Option(label, label)));
    select.selectedIndex = side * (labels.length - 1);
  }
}

function listen(side) {
  const plot = byId(`plot${side}`);
  const follow = (change) => {
    // Moving the other panel raises these events there too.
    if (side !== dragged || !change["scene.camera"]) return;
    camera = change["scene.camera"];
    Plotly.relayout(`plot${1 - side}`, { "scene.camera": camera });
  };
  plot.onpointerdown = () => (dragged = side);
  plot.on("plotly_relayouting", follow);
  plot.on("plotly_relayout", follow);
  plot.on("plotly_hover", ({ points: [point] }) => {
    byId(`pointed${side}`).textContent = `${point.data.name}: ${point.customdata}`;
  });
}

// The controls have autocomplete off, so Back either restores the whole page or starts it afresh.
byId("embeddings").onchange = (event) => {
  if (event.target.id === "corpus") listLabels();
  if (event.target.id === "angle") readAngle();
  drawBoth();
};
listLabels();
readAngle();
drawBoth().then(() => SIDES.forEach(listen));
