// Sends files to be imported, and lets them be dropped anywhere on the page.

import { csrf } from "./csrf.js";

export function upload(files, onProgress) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch cannot tell how much has been sent
    request.open("POST", "/api/v1/imports/");
    request.setRequestHeader("X-CSRFToken", csrf["X-CSRFToken"]);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error("It could not be sent. Check the connection; if it is a folder, zip it first."));
    request.onload = () => {
      const otherwise = request.status === 413 ? "It is larger than this server takes." : "That did not work. Reload the page and try again.";
      if (request.status === 202) resolve();
      else reject(new Error(request.response?.detail ?? otherwise));
    };
    request.send(body);
  });
}

export function onDrop(take) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.dataset.dragging = "";
  });
  document.addEventListener("dragleave", () => delete document.body.dataset.dragging);
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    delete document.body.dataset.dragging;
    take([...event.dataTransfer.files]);
  });
}
