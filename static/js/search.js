// Takes the keyboard to the songs that were asked for.

document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  if (detail.target.id === "list-end") target.querySelector(".title")?.focus({ preventScroll: true });
});
