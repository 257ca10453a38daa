// Filters and sorts all rows of the table, and attaches only the visible ones to the document.
const PAGE_SIZE = 100;
const SCORE_COLUMN = 2;
const searchInput = document.getElementById("search");
const reviewCheckbox = document.getElementById("undecided");
const countLabel = document.getElementById("count");
const moreButton = document.getElementById("more");
const tableBody = document.querySelector("tbody");
const headings = [...document.querySelectorAll("th")];
const normalizeText = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const rows = [...tableBody.rows, ...(document.querySelector("template")?.content.children ?? [])].map(element => {
  const cells = Array.from(element.children, cell => cell.textContent.trim());
  const [score, maxScore] = cells[SCORE_COLUMN].split(" / ").map(Number);
  return { element, cells, searchText: normalizeText(cells.join(" ")), scoreFraction: maxScore ? score / maxScore : -1 };
});
let maxVisibleRows = PAGE_SIZE;

function renderRows() {
  const searchTerms = normalizeText(searchInput.value).split(/\s+/);
  // Only a row that needs a decision has a class.
  const matchesFilters = row =>
    (!reviewCheckbox.checked || row.element.className) && searchTerms.every(term => row.searchText.includes(term));
  const matchingRows = rows.filter(matchesFilters);
  tableBody.replaceChildren(...matchingRows.slice(0, maxVisibleRows).map(row => row.element));
  countLabel.textContent = `Showing ${tableBody.rows.length.toLocaleString()} of ${matchingRows.length.toLocaleString()}`;
  moreButton.hidden = matchingRows.length <= maxVisibleRows;
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach(otherHeading => otherHeading.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const compareRows = (a, b) =>
    (column === SCORE_COLUMN && a.scoreFraction - b.scoreFraction) || compareText(a.cells[column], b.cells[column]);
  rows.sort((a, b) => direction * compareRows(a, b));
  renderRows();
}));
searchInput.oninput = reviewCheckbox.oninput = () => { maxVisibleRows = PAGE_SIZE; renderRows(); };
moreButton.onclick = () => { maxVisibleRows += 5 * PAGE_SIZE; renderRows(); };
document.querySelectorAll(".controls").forEach(control => control.hidden = false);
renderRows();
