// What every page needs: notices, errors, keys, and the browser's time zone.

import "./copy.js";
import "./debounce.js";
import "./focus.js";
import "./menus.js";
import "./stars.js";
import "./steady.js";
import { notify } from "./notices.js";

// htmx would wait for every other script, while the buttons are on show. Where a browser draws the page
// sooner still, `method="dialog"` keeps a form from being sent without htmx.
htmx.process(document.body);

document.body.addEventListener("changed", ({ detail }) => detail?.notice && notify(detail.notice, detail.undo, detail.offer));
document.body.addEventListener("htmx:sendError", () => notify("The server cannot be reached."));
document.body.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  notify(explained ? xhr.responseText : "That did not work. Reload the page and try again.");
});

// After a sign-out elsewhere, a request is redirected to the sign-in page, which must not be swapped in.
document.body.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!new URL(event.detail.xhr.responseURL).searchParams.has("next")) return;
  event.preventDefault();
  location.reload();
});

// A reload or the Back button then finds what was asked for.
document.body.addEventListener("htmx:afterRequest", ({ target, detail: { successful, xhr } }) => {
  if (successful && target.matches("[data-keep-address]")) history.replaceState(null, "", xhr.responseURL);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const field of document.querySelectorAll("[data-detect-zone]")) {
  const offered = !field.options || [...field.options].some((option) => option.value === zone);
  if (offered && ["", "UTC"].includes(field.value)) field.value = zone;
}
