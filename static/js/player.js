// Plays a list from the song that was pressed. The queue is a copy, since the list changes as songs are heard.

import { keep, send } from "./heard.js";

const SHORTEST_PLAY = 30;
const MAX_SERVER_ERRORS = 3; // consecutive; then the music server is assumed to be down, and the queue is kept
const BLOCKS_TIMEOUT_MS = 3000;
const AUTO_RESUME_TIMEOUT_MS = 60_000; // an older handover is restored paused
const HANDOVER = "player";
const bar = document.querySelector("#player");
const [audio, next, stop, trouble] = ["audio", "#next-song", "#stop-playing", ".trouble"].map((part) => bar.querySelector(part));
let queue = []; // assigning a new array cancels an advance() that is in progress
let song = null;
let startedAt = 0; // when it first made a sound
let heardBefore = 0; // seconds of it, on earlier pages
let arriving = null; // what the last page handed over, until the song has loaded
let isAdvancing = false;
let shouldPlay = false; // `audio.paused` is not sufficient: Chromium also sets it on an error
let serverErrorCount = 0;

function heardSoFar() {
  const { played, duration } = audio;
  let seconds = heardBefore;
  for (let part = 0; part < played.length; part++) seconds += played.end(part) - played.start(part);
  const finished = seconds >= 0.9 * duration;
  return { address: song.heard, startedAt, seconds, finished, mix: song.mix };
}

// Only the listener's moving on makes a skip: a fault or a closed page says nothing about the song.
function report({ bySkipping }) {
  if (!startedAt) return;
  const play = heardSoFar();
  startedAt = 0;
  if (bySkipping || play.finished || play.seconds >= SHORTEST_PLAY) keep(play);
  send();
}

// Returns a predicate for the blocks now in force, which may come from any device. If the request fails, it is false.
async function fetchBlockFilter() {
  try {
    const response = await fetch(bar.dataset.blocksUrl, { signal: AbortSignal.timeout(BLOCKS_TIMEOUT_MS) });
    const { songs, artists } = await response.json();
    return ({ songId, artistId }) => songs.includes(Number(songId)) || artists.includes(Number(artistId));
  } catch {
    return () => false;
  }
}

// Plays the first queued song that is not blocked. `message` is shown under it.
async function advance({ bySkipping = true, message = "" } = {}) {
  report({ bySkipping });
  audio.pause();
  isAdvancing = true;
  const activeQueue = queue;
  const isBlocked = await fetchBlockFilter();
  if (queue !== activeQueue) return;
  while (queue.length && isBlocked(queue[0])) queue.shift();
  if (!queue.length) return close(); // played again, the song would count what was heard before
  load(queue.shift());
  trouble.textContent = message;
  resume();
}

// A song that was already blocked when the listener chose it plays on.
async function skipIfBlocked() {
  const current = song;
  if (!current || current.ignoresBlocks) return;
  const isBlocked = await fetchBlockFilter();
  if (song !== current || isAdvancing || audio.paused || !isBlocked(current)) return;
  advance({ bySkipping: false });
}

function close() {
  report({ bySkipping: false });
  audio.pause();
  audio.removeAttribute("src"); // so that a media key cannot start it again
  audio.load();
  song = arriving = null;
  queue = [];
  bar.hidden = true;
}

function load(chosen) {
  song = chosen;
  arriving = null;
  startedAt = heardBefore = 0;
  isAdvancing = bar.hidden = false;
  bar.querySelector("b").textContent = song.title;
  bar.querySelector("small").textContent = song.artist;
  trouble.textContent = "";
  navigator.mediaSession.metadata = new MediaMetadata({ title: song.title, artist: song.artist });
  audio.src = song.audio;
}

function resume() {
  shouldPlay = true;
  audio.play().catch(() => {}); // a fault also comes as an event, and a quick skip is none
}

function markPlaying() {
  for (const button of document.querySelectorAll(".play")) {
    button.classList.toggle("playing", !audio.paused && button.dataset.audio === song?.audio);
  }
}

// A media error has no HTTP status, so the first byte is requested again. `canSkip`: the next song may work.
async function diagnoseError(audioUrl, errorCode) {
  try {
    const response = await fetch(audioUrl, { headers: { Range: "bytes=0-0" } });
    if (response.ok || response.status === 416) {
      const wasInterrupted = errorCode === MediaError.MEDIA_ERR_NETWORK;
      return { canSkip: true, reason: wasInterrupted ? "The download was interrupted." : "This browser cannot play this file." };
    }
    const canSkip = response.status === 404 || (response.status === 502 && ++serverErrorCount < MAX_SERVER_ERRORS);
    return { canSkip, reason: (await response.json()).detail };
  } catch {
    return { canSkip: false, reason: "The server cannot be reached." };
  }
}

async function handleError() {
  const failed = song;
  const wasPaused = arriving?.paused ?? !shouldPlay;
  report({ bySkipping: false });
  audio.pause();
  trouble.textContent = "This song could not be played.";
  const { canSkip, reason } = await diagnoseError(failed.audio, audio.error.code);
  if (song !== failed || isAdvancing) return;
  trouble.textContent = reason;
  if (canSkip && queue.length && !wasPaused) advance({ message: `Skipped “${failed.title}”. ${reason}` });
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".play")) return;
  if (target.dataset.audio === song?.audio && startedAt) return audio.paused ? resume() : audio.pause();
  const buttons = [...(target.closest(".tracks")?.querySelectorAll(".play") ?? [target])];
  report({ bySkipping: true });
  queue = buttons.slice(buttons.indexOf(target)).map((button) => ({ ...button.dataset, mix: bar.dataset.mix }));
  serverErrorCount = 0;
  const chosen = { ...queue.shift(), ignoresBlocks: true };
  load(chosen);
  resume(); // before any await: Safari allows the first play() only inside the click
  chosen.ignoresBlocks = (await fetchBlockFilter())(chosen);
});
next.addEventListener("click", () => advance());
stop.addEventListener("click", close);
navigator.mediaSession.setActionHandler("nexttrack", () => advance());
document.body.addEventListener("changed", skipIfBlocked);

audio.addEventListener("play", skipIfBlocked); // it may have been blocked while paused
audio.addEventListener("pause", () => (shouldPlay &&= Boolean(audio.error)));
audio.addEventListener("playing", () => {
  shouldPlay = true;
  startedAt ||= Date.now();
  serverErrorCount = 0;
});
audio.addEventListener("ended", () => advance());
audio.addEventListener("error", handleError);
// A phone may end the page without a word, so a play is kept from the moment that it counts.
audio.addEventListener("timeupdate", () => {
  if (startedAt && heardSoFar().seconds >= SHORTEST_PLAY) keep(heardSoFar());
});

// The next page in this tab continues where this one stops, if it belongs to the same sign-in session.
addEventListener("pagehide", () => {
  if (!song) return;
  const { position, paused } = arriving ?? { position: audio.currentTime, paused: audio.paused };
  const heard = startedAt && heardSoFar().seconds;
  const state = { position, paused, song, queue, startedAt, heard, isAdvancing };
  sessionStorage.setItem(HANDOVER, JSON.stringify({ ...state, session: bar.dataset.session, savedAt: Date.now() }));
  report({ bySkipping: false }); // the server extends this report if the play continues
  queue = [];
});
function carryOn() {
  const state = JSON.parse(sessionStorage.getItem(HANDOVER));
  sessionStorage.removeItem(HANDOVER);
  if (state?.session !== bar.dataset.session) return close();
  const isStale = Date.now() - state.savedAt > AUTO_RESUME_TIMEOUT_MS;
  queue = state.queue;
  if (state.isAdvancing && !isStale) return advance();
  load(state.song);
  ({ startedAt, heard: heardBefore } = state);
  arriving = { position: state.position, paused: state.paused || isStale };
  // Only then: a browser that starts first and seeks after counts all that it passed over as played.
  const seek = () => {
    if (!arriving) return;
    const { position, paused } = arriving;
    arriving = null;
    audio.currentTime = position;
    if (!paused) resume();
  };
  audio.addEventListener("loadedmetadata", seek, { once: true });
}
addEventListener("pageshow", ({ persisted }) => persisted && carryOn());
carryOn();

for (const event of ["play", "pause", "emptied"]) audio.addEventListener(event, markPlaying);
document.body.addEventListener("htmx:afterSettle", markPlaying);
