// The server says that something changed, and why. After a gap, anything may have: the cause is then null.

const QUIET = 30_000; // after this much silence the server is asked for a sign of life
const PATIENCE = 10_000; // for that sign, or for a connection
const FIRST_WAIT = 1000;
const LONGEST_WAIT = 30_000;
const SIGNED_OUT = 4401;
const GRACE = 3000; // a shorter gap is not worth a note

const listeners = [];
const note = Object.assign(document.createElement("p"), { id: "connection", role: "status" });
let socket; // none between attempts
let attempts = 0;
let asked = false;
let timer, noting;

function next(step, delay) {
  clearTimeout(timer);
  timer = setTimeout(step, delay);
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/`);
  next(retry, PATIENCE);
  socket.onclose = ({ code }) => {
    retry();
    if (code === SIGNED_OUT) tell(null); // the page's next request then leads to the sign-in form
  };
  socket.onopen = () => {
    const afterGap = document.body.dataset.live === "off";
    document.body.dataset.live = "on";
    clearTimeout(noting);
    note.textContent = "";
    heard();
    if (afterGap) tell(null);
  };
  socket.onmessage = ({ data }) => {
    attempts = 0; // not on opening: a server that hangs up at once must not be hammered
    heard();
    const { changed } = JSON.parse(data);
    if (changed) tell(changed);
  };
}

function tell(cause) {
  for (const onChange of listeners) onChange(cause);
}

function heard() {
  asked = false;
  next(check, QUIET);
}

// After sleep or a change of network a socket can look open for minutes, with nobody at the other end.
function check() {
  if (!socket) return connect();
  if (asked || socket.readyState !== WebSocket.OPEN) return;
  asked = true;
  socket.send("ping");
  next(retry, PATIENCE);
}

function hangUp() {
  clearTimeout(timer);
  if (!socket) return;
  socket.onopen = socket.onmessage = socket.onclose = null;
  socket.close();
  socket = null;
  if (document.body.dataset.live !== "off") noting = setTimeout(() => (note.textContent = "Reconnecting…"), GRACE);
  document.body.dataset.live = "off";
}

function retry() {
  hangUp();
  // At random, so that a restarted server does not meet all of its pages at once.
  next(connect, Math.min(FIRST_WAIT * 2 ** attempts++, LONGEST_WAIT) * (0.5 + Math.random() / 2));
}

export function listen(onChange) {
  if (listeners.push(onChange) > 1) return;
  const href = new URL("../css/socket.css", import.meta.url);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
  document.body.append(note);
  connect();
  // Being offline is no reason to stop trying: the server may be on this machine.
  addEventListener("online", check);
  addEventListener("offline", check);
  navigator.connection?.addEventListener("change", check);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  addEventListener("pagehide", hangUp); // an open socket would keep the page out of the back button's cache
  addEventListener("pageshow", ({ persisted }) => persisted && check());
}
