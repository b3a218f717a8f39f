// A figure's download is its own image, which is not written into the page twice.
for (const link of document.querySelectorAll(".picture a")) {
  link.href = link.previousElementSibling.src;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const ascending = heading.ariaSort !== "ascending";
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";

  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => Number(text(row).replace("−", "-").replaceAll(",", ""));
  const compare = heading.classList.contains("number")
    ? (a, b) => number(a) - number(b)
    : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
  const rows = [...body.rows];
  const filled = rows.filter(text).sort((a, b) => (ascending ? compare(a, b) : compare(b, a)));
  body.append(...filled, ...rows.filter((row) => !text(row)));
}

function filterRows(exhibit, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const row of exhibit.querySelectorAll("tbody tr")) {
    const cells = [...row.cells].filter((cell) => !cell.matches(".settings"));
    const text = cells.map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

for (const exhibit of document.querySelectorAll(".table")) {
  exhibit.querySelector("input").oninput = (event) => filterRows(exhibit, event.target.value);
  for (const button of exhibit.querySelectorAll("th button")) {
    button.onclick = () => sortBy(button.parentElement);
  }
}
