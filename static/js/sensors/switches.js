// The sensors' switches: remembers them on this device, sends what they sense, and says how each is doing.
//
// A sensor has `dimensions`, `missing` (why it cannot work here, if so), `idle` (what to say while it
// sets nothing) and `start(control)`, which senses until `control.signal` aborts.

import { csrf } from "../csrf.js";
import { clock, offerZone } from "./clock.js";
import { motion } from "./motion.js";
import { weather } from "./weather.js";

const MINUTE = 60_000;
const RENEW_AFTER = 15 * MINUTE;
const RETRY_AFTER = MINUTE;

const panel = document.querySelector("#sensors");
let sources = { dimensions: {} };
let queue = Promise.resolve();

// One at a time, so that a reading under way cannot overtake its withdrawal.
function call(method, path, body) {
  const headers = { ...csrf, "Content-Type": "application/json" };
  const answer = queue.then(async () => {
    const reply = await fetch(`/api/v1/${path}/`, { method, headers, body: JSON.stringify(body), keepalive: true });
    if (!reply.ok) throw new Error(reply.statusText);
    return reply.json();
  });
  queue = answer.catch(() => {});
  return answer;
}

async function look() {
  sources = await call("GET", "context/sources").catch(() => sources);
  for (const each of switches) each.show();
}

class Switch {
  constructor(name, sensor) {
    this.sensor = sensor;
    this.row = panel.querySelector(`[data-sensor="${name}"]`);
    this.input = this.row.querySelector("input");
    this.status = this.row.querySelector("[role=status]");
    this.resume = this.row.querySelector("[data-resume]");
    this.about = this.status.textContent;
    this.storageKey = `sensor ${panel.dataset.listener} ${name}`;
    this.input.disabled = Boolean(sensor.missing);
    this.input.addEventListener("change", () => (this.input.checked ? this.switchOn() : this.switchOff()));
    this.resume.addEventListener("click", () => this.handBack());
    addEventListener("storage", ({ key }) => key === this.storageKey && this.recall());
  }

  // `sent` is null while it is off, and otherwise says what was last sent, and when. It never holds a place.
  recall() {
    const wasOn = Boolean(this.sent);
    try {
      this.sent = this.sensor.missing ? null : JSON.parse(localStorage.getItem(this.storageKey));
    } catch {
      this.sent = null;
    }
    if (wasOn !== Boolean(this.sent)) this.run();
    this.show();
  }

  remember(sent) {
    this.sent = sent;
    try {
      if (sent) localStorage.setItem(this.storageKey, JSON.stringify(sent));
      else localStorage.removeItem(this.storageKey);
    } catch {
      // Where storage is blocked, the switch lasts as long as the page.
    }
  }

  switchOn() {
    this.remember({ at: 0 });
    this.run();
  }

  async switchOff(reason = "") {
    const hadSent = this.sent?.at;
    this.remember(null);
    this.run();
    this.tell(reason);
    if (hadSent) await this.post({ withdraw: this.sensor.dimensions });
  }

  async handBack() {
    const names = this.from("chosen", "cleared");
    this.input.focus();
    await this.post({ ...Object.fromEntries(names.map((name) => [name, null])), withdraw: names });
    if (this.sent) this.remember({ at: this.sent.at }); // without its gist, the next reading is news
    this.run();
  }

  run() {
    this.running?.abort();
    this.retryAt = 0;
    this.tell("");
    if (!this.sent || document.hidden) return;
    const { signal } = (this.running = new AbortController());
    const whileRunning = (action) => (...given) => signal.aborted || action(...given);
    this.sensor.start({
      signal,
      settings: panel.dataset,
      recent: Date.now() - this.sent.at < RENEW_AFTER ? this.sent.gist : undefined,
      looked: look(),
      sources: () => sources,
      due: (gist) => this.due(gist),
      send: whileRunning((gist, body) => this.due(gist) && this.send(gist, body)),
      tell: whileRunning((problem) => this.tell(problem)),
      giveUp: whileRunning((reason) => this.switchOff(reason)),
      every(seconds, action) {
        if (signal.aborted) return;
        const timer = setInterval(action, 1000 * seconds);
        signal.addEventListener("abort", () => clearInterval(timer));
        action();
      },
    });
  }

  // The gist sums up a reading: while it stays the same, the reading is only renewed.
  due(gist) {
    const came = this.sensor.idle || this.from("sensed", "chosen", "cleared").length;
    const age = Math.abs(Date.now() - this.sent.at);
    return Date.now() >= this.retryAt && (gist !== this.sent.gist || age >= (came ? RENEW_AFTER : RETRY_AFTER));
  }

  async send(gist, body) {
    this.remember({ gist, at: Date.now() });
    if ((await this.post(body)) || !this.sent) return;
    this.remember({ at: Date.now() });
    this.retryAt = Date.now() + RETRY_AFTER;
  }

  async post(body) {
    this.unsent = await call("POST", "context", body).then(() => false, () => true);
    if (this.unsent) this.show();
    else htmx.trigger(document.body, "changed");
    return !this.unsent;
  }

  from(...kinds) {
    return this.sensor.dimensions.filter((name) => kinds.includes(sources.dimensions[name]?.source));
  }

  tell(problem) {
    this.problem = problem;
    this.show();
  }

  describe() {
    if (this.sensor.missing) return ["missing", this.sensor.missing];
    if (this.unsent) return ["problem", `The server did not answer. ${this.sent ? "Trying again soon." : "What was sensed lapses within two hours."}`];
    if (this.problem) return ["problem", this.problem];
    if (!this.sent) return ["off", this.about];
    const sensed = this.from("sensed").map((name) => this.sensor.word(name, sources.dimensions[name].value));
    const taken = this.from("chosen", "cleared");
    const sentences = [
      sensed.length && `Sensed: ${sensed.join(", ")}.`,
      taken.length && `You chose or cleared ${new Intl.ListFormat("en").format(taken)}, and that comes first.`,
    ].filter(Boolean);
    return sentences.length ? ["sensed", sentences.join(" ")] : ["waiting", this.sensor.idle ?? "Sensing…"];
  }

  show() {
    const [state, text] = this.describe();
    this.input.checked = Boolean(this.sent);
    this.row.dataset.state = state;
    this.resume.hidden = !(this.sent && this.from("chosen", "cleared").length);
    if (this.status.textContent !== text) this.status.textContent = text; // or it would be read out again
  }
}

const switches = Object.entries({ weather, motion, clock }).map(([name, sensor]) => new Switch(name, sensor));
for (const each of switches) each.recall();
document.addEventListener("visibilitychange", () => switches.forEach((each) => each.sent && each.run()));
document.body.addEventListener("changed", () => switches.some((each) => each.sent) && look());
offerZone(panel, (zone) => call("PATCH", "me", { time_zone: zone }));
