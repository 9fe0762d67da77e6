// Keeps the page up to date, without taking away what a person is reading or typing.

import { countDown } from "./countdown.js";

/** The elements that are replaced, by id. */
const PARTS = ["urgent", "links", "halt", ...(document.querySelector("main[data-form]") ? [] : ["main"])];
const RETRY_MILLISECONDS = 1000;
/** A phone that has changed networks would otherwise wait on a dead connection. */
const PATIENCE_MILLISECONDS = 30 * 1000;
/** The console says something every 5 s. */
const SILENCE_MILLISECONDS = 15 * 1000;

/** Each part as the server last sent it. */
const sent = new Map(PARTS.map((id) => [id, markup(document, id)]));
/** @type {EventSource | undefined} */
let news;
let timer = 0;
let silence = 0;
let isAsking = false;
let hasMissedNews = false;
/** Once the proposals on it would move, only the person moves the page on. */
let isFrozen = false;

/**
 * @param {Document} page
 * @param {string} id
 */
function markup(page, id) {
  const part = page.getElementById(id);
  return part ? part.innerHTML : "";
}

/**
 * @param {string} id
 * @param {boolean} isShown
 */
function notice(id, isShown) {
  const element = document.getElementById(id);
  if (element) element.hidden = !isShown;
}

/**
 * The forms that decide proposals, by digest.
 * @param {Document} page
 */
function decisions(page) {
  return new Map([...page.forms].filter((form) => form.dataset.digest).map((form) => [form.dataset.digest, form]));
}

/**
 * A proposal must never slip in where another was being read, nor vanish from under a question. So
 * the page then stays and says so, and the buttons of those that have gone no longer work.
 * @param {Document} fresh
 */
function freezeIfMoved(fresh) {
  // What the person has just decided is about to go, and they are on their way to its page.
  if (document.querySelector("form[aria-busy]") && !document.querySelector("dialog[open]")) return;
  const [shown, waiting] = [decisions(document), decisions(fresh)];
  const gone = [...shown].filter(([digest]) => !waiting.has(digest)).map(([, form]) => form);
  const places = [...waiting.keys()];
  const isDisplaced = [...shown.keys()].some((digest, at) => at < places.length && places[at] !== digest);
  isFrozen = isFrozen || isDisplaced || (gone.length > 0 && isBusy());
  if (!isFrozen) return;
  for (const form of gone) {
    if (form.hasAttribute("aria-busy")) document.querySelectorAll("dialog").forEach((it) => it.close());
    form.querySelectorAll("button").forEach((it) => (it.disabled = true));
  }
  notice("replaced", true);
}

/**
 * Puts new markup into a part, and keeps its comments, open details and focus.
 * @param {HTMLElement} part
 * @param {string} html The server's own, in which users' text is escaped.
 */
function replace(part, html) {
  /** @param {Element} element */
  const nameOf = (element) => {
    const within = element.closest("[id]");
    const alike = within ? [...within.querySelectorAll(element.tagName)] : [];
    return `${within && within.id} ${element.tagName} ${alike.indexOf(element)}`;
  };
  const typed = new Map([...part.querySelectorAll("textarea")].map((it) => [it.id, it.value]));
  const ticked = new Set([...part.querySelectorAll("input:checked")].map(nameOf));
  const scrollers = () => [...part.querySelectorAll(".scroll, .tall")];
  const scrolled = new Map(scrollers().map((it) => [nameOf(it), [it.scrollLeft, it.scrollTop]]));
  const opened = new Map([...part.querySelectorAll("details")].map((it) => [nameOf(it), it.open]));
  const active = document.activeElement;
  const focused = active && part.contains(active) ? { tag: active.tagName, name: nameOf(active) } : undefined;

  part.innerHTML = html;
  part.querySelectorAll("textarea").forEach((it) => (it.value = typed.get(it.id) || ""));
  part.querySelectorAll("details").forEach((it) => (it.open = Boolean(opened.get(nameOf(it)))));
  part.querySelectorAll("input").forEach((it) => (it.checked = ticked.has(nameOf(it))));
  scrollers().forEach((it) => ([it.scrollLeft, it.scrollTop] = scrolled.get(nameOf(it)) || [0, 0]));
  countDown();
  const same = focused && [...part.querySelectorAll(focused.tag)].find((it) => nameOf(it) === focused.name);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/** Whether the person is typing, confirming or waiting for a result. */
function isBusy() {
  return document.querySelector("textarea:focus, [type=search]:focus, dialog[open], form[aria-busy]") !== null;
}

/** @returns {Promise<number>} The milliseconds until it is to be done again; zero for never. */
async function catchUp() {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PATIENCE_MILLISECONDS);
  const reply = await fetch(location.href, { signal: patience.signal }).catch(() => undefined);
  const html = reply && reply.status < 500 && (await reply.text().catch(() => ""));
  // A page that only says what is wrong has no news to be behind on.
  notice("stale", !html && document.getElementById("error-page") === null);
  if (!html) return RETRY_MILLISECONDS;

  const fresh = new DOMParser().parseFromString(html, "text/html");
  const { live, version, reload } = fresh.body.dataset;
  if (live !== document.body.dataset.live || !reply.ok || document.getElementById("error-page")) {
    location.reload();
    return 0;
  }
  freezeIfMoved(fresh);
  // The menu's counts and a halt are shown whatever the person is doing.
  for (const id of PARTS.filter((it) => it !== "main" || !(isFrozen || isBusy()))) {
    const [part, next] = [document.getElementById(id), markup(fresh, id)];
    if (part && next !== sent.get(id)) replace(part, next);
    sent.set(id, next);
  }
  if (isBusy() && !isFrozen) return RETRY_MILLISECONDS;
  document.title = fresh.title;
  document.body.dataset.version = version;
  return Number(reload) * 1000;
}

async function refresh() {
  hasMissedNews = isAsking;
  if (isAsking || document.hidden) return;
  isAsking = true;
  const pause = await catchUp().finally(() => (isAsking = false));
  listen();
  later(hasMissedNews ? RETRY_MILLISECONDS : pause);
}

/** @param {number} milliseconds */
function later(milliseconds) {
  clearTimeout(timer);
  if (milliseconds > 0) timer = setTimeout(refresh, milliseconds);
}

/** A connection can die without a word, and the page would then look current. */
function expectPulse() {
  clearTimeout(silence);
  silence = setTimeout(() => {
    if (document.hidden) return;
    notice("stale", true);
    if (news) news.close();
    refresh();
  }, SILENCE_MILLISECONDS);
}

function listen() {
  const path = document.body.dataset.live;
  if (!path || document.hidden || (news && news.readyState !== EventSource.CLOSED)) return;
  news = new EventSource(path);
  expectPulse();
  news.addEventListener("pulse", expectPulse);
  if (document.getElementById("services")) news.addEventListener("services", refresh);
  news.onmessage = ({ data }) => {
    expectPulse();
    notice("stale", data === "unknown");
    if (data !== document.body.dataset.version) refresh();
  };
  news.onerror = () => later(RETRY_MILLISECONDS);
}

export function keepUpToDate() {
  countDown();
  setInterval(countDown, 1000);
  const seconds = Number(document.body.dataset.reload);
  if (seconds === 0) return;
  // A browser has only a few connections to a host, so a tab that is out of sight gives up its own.
  document.addEventListener("visibilitychange", () => (document.hidden ? news && news.close() : refresh()));
  listen();
  later(seconds * 1000);
}
