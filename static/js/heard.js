// Reports what was played. A report stays in the browser until the server has it; sending it twice is harmless,
// and a later report of the same play extends the earlier one.

import { csrf } from "./csrf.js";

const { listener } = document.querySelector("#player").dataset;
const PREFIX = `musicrec-heard-${listener}-`;

export function keep(play) {
  localStorage.setItem(PREFIX + play.startedAt, JSON.stringify(play));
}

export function send() {
  for (const [key, kept] of Object.entries(localStorage)) {
    if (!key.startsWith(PREFIX)) continue;
    const { address, startedAt, seconds, ...play } = JSON.parse(kept);
    const body = new URLSearchParams({ ...play, seconds: Math.round(seconds), ago: Math.max(Date.now() - startedAt, 0) / 1000 });
    fetch(address, { method: "POST", body, headers: csrf, keepalive: true, redirect: "manual" }).then(
      // A report that is refused for what it says would be refused again. A newer one under `key` is kept.
      ({ status }) => [204, 400, 404].includes(status) && localStorage.getItem(key) === kept && localStorage.removeItem(key),
      () => {},
    );
  }
}

addEventListener("online", send);
send();
