// The header that htmx sends, for requests made without it.

export const csrf = JSON.parse(document.body.getAttribute("hx-headers"));
