// Five stars are one stop of the Tab key. The arrows move among them.

const starsOf = (form) => [...form.querySelectorAll("button")];

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !event.target.matches(".stars button")) return;
  const stars = starsOf(event.target.form);
  stars[stars.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".stars button")) return;
  for (const star of starsOf(target.form)) star.tabIndex = star === target ? 0 : -1;
});

// They light up without waiting for the list.
document.addEventListener("htmx:afterRequest", ({ target, detail: { successful, requestConfig } }) => {
  if (!successful || !target.matches(".rating")) return;
  for (const star of starsOf(target)) star.classList.toggle("lit", star.value <= requestConfig.parameters.stars);
});
