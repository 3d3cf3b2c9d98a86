// Shows a page of its own when the server cannot be reached. It caches nothing, so it can hold nothing
// private and serve no stale code. The page is part of this script, and is replaced along with it.

const OFFLINE = {{ page|safe }};
const HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
  "Cache-Control": "no-store",
};

addEventListener("install", () => skipWaiting());
// With preloading, a page does not wait for this worker to wake.
addEventListener("activate", (event) => event.waitUntil(Promise.all([registration.navigationPreload?.enable(), clients.claim()])));

addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || event.request.method !== "GET") return;
  const fromServer = async () => (await event.preloadResponse) ?? fetch(event.request);
  event.respondWith(fromServer().catch(() => new Response(OFFLINE, { headers: HEADERS })));
});
