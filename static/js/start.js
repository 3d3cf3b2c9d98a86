// The grid of artists: counts the picks, keeps those made in a search, and never shows an artist twice.

const MOST_SHOWN = 500;
const form = document.querySelector("#picks");
const grid = document.querySelector("#tiles");
const search = document.querySelector("#artist-search");

function count() {
  const picked = grid.querySelectorAll(":checked").length;
  document.querySelector("#picked").textContent = picked ? `${picked} picked` : "";
}

function keep(box) {
  grid.querySelector(`[value="${box.value}"]`)?.closest("li").remove();
  grid.prepend(box.closest("li"));
  document.querySelector("#found-artists").replaceChildren();
  search.value = "";
  box.focus();
}

form?.addEventListener("change", ({ target }) => {
  if (!grid.contains(target)) keep(target);
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  count();
});
form?.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.parameters.shown = [...grid.querySelectorAll("input")].map((box) => box.value).slice(-MOST_SHOWN);
});
if (form) addEventListener("pageshow", count);
