// The device's time zone. A traveller's clock is sensed; the account's zone changes only when they say so.

import { notify } from "../notices.js";

const HALF_A_YEAR = 182 * 86_400_000;
const deviceZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

function read(timeZone, at, parts) {
  try {
    return new Date(at).toLocaleString("en", { timeZone, ...parts });
  } catch {
    return timeZone; // a name that this browser does not know
  }
}

// By their clocks, in summer and winter, since one zone may have several names.
const alike = (...zones) =>
  [Date.now(), Date.now() + HALF_A_YEAR].every((at) => new Set(zones.map((zone) => read(zone, at))).size === 1);

function start({ settings, send, every }) {
  every(10, () => {
    const hours = [deviceZone(), settings.zone].map((zone) => read(zone, Date.now(), { day: "numeric", hour: "numeric" }));
    send(hours.join(), { time_zone: deviceZone() });
  });
}

export const clock = {
  dimensions: ["time", "day", "month"],
  missing: [undefined, "Etc/Unknown"].includes(deviceZone()) ? "This browser does not tell its time zone." : undefined,
  idle: "Both clocks give the same part of the day.",
  word: (name, value) => value,
  start,
};

export function offerZone(panel, save) {
  const offer = panel.querySelector("#other-zone");
  const zone = deviceZone();
  if (clock.missing || alike(zone, panel.dataset.zone)) return;
  offer.hidden = false;
  offer.querySelector("span").textContent = zone;
  offer.querySelector("button").addEventListener("click", () =>
    save(zone).then(
      () => location.reload(), // a form on the page may still hold the old zone
      () => notify("The zone was not changed. Choose it under Settings."),
    ),
  );
}
