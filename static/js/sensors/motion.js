// Motion: from the location's speed or, failing that, from how the device shakes. Only the band is sent.

import { pace } from "./pace.js";

const BY_HAND = "You can choose your motion by hand.";
const FIX_LASTS = 10_000;
const PATIENCE = 10; // seconds without a reading before it says so
const WORDS = { stop: "still", slow: "walking pace", middle: "running or cycling pace", fast: "moving fast" };

// A typical speed for this much shaking (m/s², root mean square). A smooth ride feels like keeping still.
const speedOfShaking = (shaking) => (shaking < 0.7 ? 0 : shaking < 5 ? 1.3 : 3);

function missing() {
  if (!isSecureContext) return `Browsers give motion only over HTTPS. ${BY_HAND}`;
  if (!navigator.geolocation && !window.DeviceMotionEvent) return `This browser senses no motion. ${BY_HAND}`;
}

function speedometer(signal) {
  let fix;
  const meter = {
    fault: navigator.geolocation ? "" : "This browser gives no location",
    read: () => (Date.now() - fix?.at < FIX_LASTS ? fix.speed : undefined),
  };
  const watch = navigator.geolocation?.watchPosition(
    ({ coords: { speed } }) => Number.isFinite(speed) && (fix = { speed, at: Date.now() }), // null is unknown, not still
    (error) => error.code === error.PERMISSION_DENIED && (meter.fault = "Location was refused"),
    { enableHighAccuracy: true },
  );
  signal.addEventListener("abort", () => navigator.geolocation?.clearWatch(watch));
  return meter;
}

function accelerometer(signal) {
  const forces = [];
  const meter = {
    fault: "no accelerometer answers",
    read() {
      const second = forces.splice(0);
      if (second.length < 5) return undefined;
      const mean = second.reduce((sum, force) => sum + force) / second.length;
      return speedOfShaking(Math.hypot(...second.map((force) => force - mean)) / Math.sqrt(second.length));
    },
  };
  // Safari asks only during a tap, and may ask again on a later visit.
  window.DeviceMotionEvent?.requestPermission?.().then(
    (answer) => answer === "denied" && (meter.fault = "the accelerometer was refused"),
    () => (meter.fault = "the accelerometer needs this switch to be turned on anew"),
  );
  addEventListener(
    "devicemotion",
    ({ accelerationIncludingGravity: force }) => Number.isFinite(force?.x) && forces.push(Math.hypot(force.x, force.y, force.z)),
    { signal },
  );
  return meter;
}

function start({ signal, settings, recent, send, tell, giveUp, every }) {
  const thresholds = JSON.parse(settings.speeds);
  const [shaking, travel, steady] = [accelerometer(signal), speedometer(signal), pace(thresholds, recent)];
  let silence = 0;
  every(1, () => {
    const felt = shaking.read();
    const speed = travel.read() ?? felt;
    silence = speed === undefined ? silence + 1 : 0;
    if (!silence) {
      tell("");
      const band = steady(speed);
      if (band !== undefined) send(band, { readings: { speed_mps: thresholds[band - 1] ?? 0 } });
    } else if (silence > PATIENCE) {
      // A speed may yet come, as when the sky is in view again.
      (travel.fault ? giveUp : tell)(`${travel.fault || "This device gives no speed"}, and ${shaking.fault}. ${BY_HAND}`);
    }
  });
}

export const motion = { dimensions: ["motion"], missing: missing(), word: (name, value) => WORDS[value], start };
