// A page that follows a change may not take away a control that is half pressed, close an open menu, or move its
// songs under a hand that is rating them. It fetches again when that is over.

const PAUSE = 2500;
const IN_USE = ":is(a, button, input, label, summary):active, .track :popover-open";
let rating = null; // a timer, until the hand pauses or goes elsewhere
let retrying;
const busy = () => rating || document.querySelector(IN_USE);

function retry() {
  clearTimeout(retrying);
  retrying = setTimeout(() => (busy() ? retry() : htmx.trigger(document.body, "changed")), 100);
}

function hold() {
  clearTimeout(rating);
  rating = setTimeout(release, PAUSE);
}

function release() {
  clearTimeout(rating);
  rating = null;
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const cause = detail.requestConfig.triggeringEvent?.type; // none for a poll, which comes again by itself
  if ((cause && cause !== "changed") || !detail.shouldSwap || !busy()) return;
  detail.shouldSwap = false;
  if (cause) retry();
});
document.addEventListener("click", ({ target, detail: clicks }) => (clicks && target.matches(".track .stars button") ? hold() : release()));
document.addEventListener("pointermove", ({ target }) => rating && (target.closest(".tracks") ? hold() : release()));
document.addEventListener("scroll", () => rating && hold());
