// Keeps the home page current: the server says that something changed, and the page fetches again.

import { notify } from "./notices.js";
import { listen } from "./socket.js";
import { onDrop, upload } from "./upload.js";

const list = document.querySelector("#list");
const options = document.querySelector("#options");
const refresh = () => htmx.trigger(document.body, "changed");

// Other people's listening must not move a song from under the pointer or the keyboard.
const inUse = () => list.querySelector(":focus-visible") || (matchMedia("(hover: hover)").matches && list.matches(":hover"));
let owed = false;
function settle() {
  if (!owed || inUse()) return;
  owed = false;
  refresh();
}
listen((cause) => {
  owed ||= cause === "training";
  if (cause === "training") settle();
  else if (cause !== "import") refresh();
});
list.addEventListener("mouseleave", settle);
document.addEventListener("focusin", settle);

onDrop((files) =>
  upload(files, (fraction) => notify(`Uploading: ${Math.round(100 * fraction)}%`)).then(
    () => location.assign("/imports/"),
    ({ message }) => notify(message),
  ),
);

// The clock moves on, and a context lapses, with no message from the server.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(() => {
  owed ||= !document.hidden;
  settle();
}, 300_000);

options.addEventListener("change", () => history.replaceState(null, "", `?${new URLSearchParams(new FormData(options))}`));
document.querySelector("#shuffle").addEventListener("click", () => {
  options.elements.seed.value++;
  htmx.trigger(options, "change");
});

// Songs slide from their old place to their new one, so that a change can be followed.
const tracks = () => [...list.querySelectorAll(".track")];
let before = new Map();
list.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (target === list) before = new Map(tracks().map((track) => [track.dataset.song, track.offsetTop]));
});
list.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== list || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const track of tracks()) {
    const shift = before.get(track.dataset.song) - track.offsetTop;
    const start = Number.isNaN(shift) ? { opacity: 0 } : { translate: `0 ${shift}px` };
    if (shift !== 0) track.animate([start, {}], { duration: 350, easing: "ease-out" });
  }
});

// A screen reader is told when the moment changes.
const title = () => document.querySelector("h1").textContent;
let known = title();
list.addEventListener("htmx:afterSettle", () => {
  if (known !== title()) document.querySelector("#new-title").textContent = known = title();
});
