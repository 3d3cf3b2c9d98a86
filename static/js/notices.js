// Says what just happened, and offers to undo it.

const toast = document.querySelector("#toast");
const [words, button, offerButton] = toast.children;
let undoing = null;
let currentOffer = null;
let hiding;

function hide() {
  if (toast.matches(":focus-within") || (matchMedia("(hover: hover)").matches && toast.matches(":hover"))) {
    hiding = setTimeout(hide, 1000);
  } else {
    toast.classList.remove("shown");
    words.textContent = "";
    button.hidden = offerButton.hidden = true;
  }
}

export function notify(text, undo = null, offer = null) {
  words.textContent = text;
  undoing = undo;
  button.hidden = !undo;
  currentOffer = offer;
  offerButton.hidden = !offer;
  offerButton.textContent = offer?.label ?? "";
  toast.classList.add("shown");
  clearTimeout(hiding);
  hiding = setTimeout(hide, undo ? 10_000 : 4000);
}

function postAction({ url, values, confirmation }) {
  if (confirmation && !confirm(confirmation)) return;
  undoing = currentOffer = null;
  button.hidden = offerButton.hidden = true;
  htmx.ajax("POST", url, { source: toast, swap: "none", values });
}

button.addEventListener("click", () => postAction(undoing));
offerButton.addEventListener("click", () => postAction(currentOffer));
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=radio], [type=checkbox])");
  if (undoing && !button.hidden && !typing && event.key === "z" && (event.ctrlKey || event.metaKey)) postAction(undoing);
});
