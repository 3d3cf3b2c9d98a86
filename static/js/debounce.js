// Discards the second click of a double click on a control that sends a POST.
//
// The server detects a duplicate request. But by the second click the page may have changed, and the click would
// send another request: an answer to the next question, or the reverse of a toggle.

const DOUBLE_CLICK_MS = 500;
const REACTION_MS = 250; // after a slow response replaces the control
const RADIUS_PX = 32;
const STORAGE_KEY = "musicrec-last-submit"; // in sessionStorage, because a form loads another page

let lastClick = null;
let lastSubmit = JSON.parse(sessionStorage.getItem(STORAGE_KEY));

function setLastSubmit(submit) {
  lastSubmit = submit;
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(submit));
}

// A click made with the keyboard has no position, and counts as one on the centre of its control.
function describeClick({ target, detail, clientX, clientY }) {
  const { left, right, top, bottom } = (target.closest("button") ?? target).getBoundingClientRect();
  const [x, y] = detail ? [clientX, clientY] : [(left + right) / 2, (top + bottom) / 2];
  return { x, y, left, right, top, bottom };
}

function isSecondClick({ x, y }) {
  if (!lastSubmit || Date.now() >= lastSubmit.deadline) return false;
  const { left, right, top, bottom } = lastSubmit;
  return x >= left && x <= right && y >= top && y <= bottom && Math.hypot(x - lastSubmit.x, y - lastSubmit.y) <= RADIUS_PX;
}

function recordSubmit() {
  if (lastClick) setLastSubmit({ ...lastClick, deadline: Date.now() + DOUBLE_CLICK_MS });
  lastClick = null;
}

function reset() {
  lastClick = null;
  if (lastSubmit) setLastSubmit(null);
}

addEventListener("click", (event) => {
  const click = describeClick(event);
  if (isSecondClick(click)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    reset();
    lastClick = click;
  }
}, true);
addEventListener("input", reset);
addEventListener("submit", ({ target, defaultPrevented }) => target.method === "post" && !defaultPrevented && recordSubmit());
addEventListener("htmx:beforeRequest", ({ detail }) => detail.requestConfig.verb === "post" && recordSubmit());
addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!lastSubmit || detail.requestConfig.verb !== "post" || !detail.shouldSwap) return;
  setLastSubmit({ ...lastSubmit, deadline: Math.max(lastSubmit.deadline, Date.now() + REACTION_MS) });
});
