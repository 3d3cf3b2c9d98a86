// Keeps the focus on the same control when a part of the page is fetched again.
//
// htmx does that for a control with an id. Any other is found again by what it is, inside the nearest element that
// has an id. So a row of a list needs one.

const CONTROLS = "a[href], button, input, select, textarea, summary";
const ROWS = [".track", ".entries > li", ".rows > li"];

const controlsIn = (scope) => [...(scope?.querySelectorAll(CONTROLS) ?? [])].filter((control) => control.checkVisibility());
const atOrLast = (items, place) => items[place] ?? items.at(-1);
const purpose = (control) =>
  [control.tagName, control.pathname, control.getAttribute("hx-post"), control.getAttribute("aria-label") ?? control.textContent].join();

function itself(control) {
  const scope = control.closest("[id]")?.id;
  return () => controlsIn(document.getElementById(scope)).find((other) => purpose(other) === purpose(control));
}

// When its row has gone, the row in that place takes over. Not with a star: one key more would rate another song.
function inNextRow(control) {
  const kind = ROWS.find((selector) => control.closest(selector));
  if (!kind) return () => null;
  const rows = () => [...document.querySelectorAll(kind)];
  const row = control.closest(kind);
  const place = rows().indexOf(row);
  const column = control.closest(".stars") ? Infinity : controlsIn(row).indexOf(control);
  return () => atOrLast(controlsIn(document.getElementById(row.id) ?? atOrLast(rows(), place)), column);
}

function neighbour(control) {
  const places = [];
  for (let scope = control; (scope = scope.parentElement?.closest("[id]")); ) {
    places.push([scope.id, controlsIn(scope).indexOf(control)]);
  }
  return () => places.map(([id, place]) => atOrLast(controlsIn(document.getElementById(id)), place)).find(Boolean);
}

document.addEventListener("htmx:beforeSwap", () => {
  const control = document.activeElement;
  if (!control.matches(CONTROLS)) return;
  const searches = [itself, inNextRow, neighbour].map((remember) => remember(control));
  // A microtask runs after the swap, and before the browser can deliver another key.
  queueMicrotask(() => {
    if (control.isConnected || document.activeElement !== document.body) return;
    searches.reduce((found, search) => found ?? search(), null)?.focus({ preventScroll: true });
  });
});
