// Tells the server which songs of the list came into view, so that those ignored day after day can sink.

import { csrf } from "./csrf.js";

const list = document.querySelector("#list");
const reported = new Set();
let waiting = [];
let timer;

function report() {
  const body = JSON.stringify({ songs: waiting });
  waiting = [];
  // One that is lost does no harm.
  fetch(list.dataset.showings, { method: "POST", body, headers: { ...csrf, "Content-Type": "application/json" } }).catch(() => {});
}

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const showing = `${new Date().toDateString()} ${target.dataset.song}`;
    if (!isIntersecting || reported.has(showing)) continue;
    reported.add(showing);
    waiting.push(Number(target.dataset.song));
    clearTimeout(timer);
    timer = setTimeout(report, 2000);
  }
}, { threshold: 0.9 });

function watch() {
  observer.disconnect();
  for (const track of list.querySelectorAll(".track")) observer.observe(track);
}
watch();
list.addEventListener("htmx:afterSwap", watch);
