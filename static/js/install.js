// Browsers offer a service worker only over HTTPS or on localhost. Without one, only the offline page is lost.

navigator.serviceWorker?.register("/service-worker.js").catch(() => {});
