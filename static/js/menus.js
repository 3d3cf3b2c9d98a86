// Closing a menu returns the focus to its button.
document.addEventListener("click", ({ target }) => target.closest(".sheet > :is(a, button)")?.parentElement.hidePopover());

// A tap or click beside an open menu closes it, and must not also press what lies there.
let dismissing = false;
document.addEventListener("pointerdown", ({ target }) => {
  dismissing = !target.matches("[popovertarget]") && document.querySelector(":popover-open")?.contains(target) === false;
});
document.addEventListener("click", (event) => {
  if (!dismissing || !event.detail) return;
  event.preventDefault();
  event.stopPropagation();
  document.querySelector(":popover-open")?.hidePopover();
}, true);
