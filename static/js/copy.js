// Puts a Copy button under each token, link and address that is meant for somewhere else.

import { notify } from "./notices.js";

async function copy(secret) {
  getSelection().selectAllChildren(secret);
  try {
    await navigator.clipboard.writeText(secret.textContent);
    notify("Copied");
  } catch {
    // Without HTTPS there is no clipboard to write to.
    notify(document.execCommand("copy") ? "Copied" : "It is selected: copy it by hand.");
  }
}

htmx.onLoad(() => {
  for (const secret of document.querySelectorAll(".secret:not(:has(+ .copy))")) {
    const onclick = () => copy(secret);
    secret.after(Object.assign(document.createElement("button"), { type: "button", className: "copy", textContent: "Copy", onclick }));
  }
});
