// The imports page: takes files, and follows their progress.

import { notify } from "./notices.js";
import { listen } from "./socket.js";
import { onDrop, upload } from "./upload.js";

const chooser = document.querySelector("#files");
const sending = document.querySelector("#sending");
const refusal = document.querySelector("#refusal");
const refresh = () => htmx.trigger(document.body, "changed");

async function send(files) {
  if (!files.length) return;
  const most = Number(chooser.dataset.mostBytes);
  refusal.hidden = true;
  sending.hidden = false;
  try {
    if (files.reduce((bytes, file) => bytes + file.size, 0) > most) throw new Error(`An upload may hold at most ${most / 2 ** 30} GB. Send it in parts.`);
    await upload(files, (fraction) => (sending.value = fraction));
    refresh();
  } catch ({ message }) {
    refusal.textContent = message;
    refusal.hidden = false;
  }
  sending.hidden = true;
  chooser.value = "";
}

chooser.addEventListener("change", () => send([...chooser.files]));
onDrop(send);
listen((cause) => ["import", null].includes(cause) && refresh());

// The end of an import may be out of view, and is not read out.
let running = [];
const imports = document.querySelector("#imports");
imports.addEventListener("htmx:beforeSwap", () => (running = [...imports.querySelectorAll(".import:has(progress)")].map(({ id }) => id)));
imports.addEventListener("htmx:afterSwap", () => {
  for (const id of running) {
    const outcome = imports.querySelector(`#${id} :is(.errorlist, .figures span)`);
    if (outcome) notify(`Import: ${outcome.textContent}`);
  }
});
