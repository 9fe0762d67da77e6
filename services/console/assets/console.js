// What the forms do. Each names its deed in `data-does`, and none is ever submitted by the browser.

import { canonical, forgetKey, keepKey, keptKey, readKey, sign } from "./keys.js";
import { keepUpToDate } from "./live.js";

/** Half of what a pool allows, so that this device's clock may be off either way. */
const SIGNED_MILLISECONDS = 450 * 1000;
/** A credentials file is far smaller. */
const KEY_FILE_BYTES = 1 << 16;

/** The script's own messages, in the page's language. */
const words = document.body.dataset;

/** An error whose message is meant for the person. */
class Refusal extends Error {}

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * @param {string} path
 * @param {object} body A form's data, or what is to go as JSON.
 * @returns {Promise<Record<string, any>>}
 */
async function post(path, body = {}) {
  const json = { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const request = { method: "POST", ...(body instanceof FormData ? { body } : json) };
  const reply = await fetch(path, request).catch(() => undefined);
  const answer = reply && (await reply.json().catch(() => undefined));
  if (reply && reply.ok && answer) return answer;
  throw new Refusal(answer ? answer.message : `${words.unreachable}${reply ? ` (HTTP ${reply.status})` : ""}`);
}

async function ownKey() {
  const key = await keptKey();
  if (key) return key;
  throw new Refusal(words.noKey);
}

/** @param {import("./keys.js").Key} key */
async function signIn(key) {
  const { challenge } = await post("/session/challenge");
  const signature = await sign(key, `vppflow console sign-in\n${location.origin}\n${challenge}`);
  await post("/session/key", { public_key: key.publicKey, challenge, signature });
}

/**
 * Asks once more, in words that name what is about to be done.
 * @param {HTMLButtonElement} button
 * @returns {Promise<boolean>}
 */
function confirmed(button) {
  const [dialog, yes] = [find("#confirm", HTMLDialogElement), find("#yes", HTMLButtonElement)];
  find("#question", HTMLElement).textContent = button.dataset.question || "";
  find("#consequence", HTMLElement).textContent = button.dataset.consequence || "";
  yes.textContent = button.textContent;
  yes.className = button.className || "danger";
  yes.onclick = () => dialog.close("yes");
  find("#no", HTMLButtonElement).onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/**
 * Sends an input of the form's kind, signed if the pool is live.
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} given
 */
async function publish(form, given) {
  const { pool, kind, signer } = form.dataset;
  /** @type {Record<string, unknown>} */
  const body = { id: `${kind}-${crypto.randomUUID()}`, ...given };
  if (signer) {
    const expiry = new Date(Date.now() + SIGNED_MILLISECONDS).toISOString();
    const value = await sign(await ownKey(), canonical({ pool, kind, expires_at: expiry, body }));
    body.signature = { by: signer, expires_at: expiry, value };
  }
  await post(`/pools/${pool}/inputs/${kind}`, body);
}

/** @type {{ bodies: Record<string, unknown>[], sent: number }} The inputs that the preview shows. */
let draft = { bodies: [], sent: 0 };
/** How often the form has changed. A preview of what it no longer says must not be sent. */
let edits = 0;

function dropPreview() {
  const preview = document.getElementById("preview");
  edits += 1;
  if (!preview) return;
  preview.replaceChildren();
  preview.hidden = true;
}

/** @type {Record<string, (form: HTMLFormElement, button: HTMLButtonElement) => Promise<void>>} */
const deeds = {
  async "import-key"() {
    const [file] = find("#key-file", HTMLInputElement).files || [];
    const pasted = find("#seed", HTMLInputElement);
    const key = await readKey(pasted.value || (file ? await file.slice(0, KEY_FILE_BYTES).text() : ""));
    pasted.value = "";
    if (!key) throw new Refusal(words.noSeed);
    await signIn(key);
    await keepKey(key);
    location.reload();
  },

  async "sign-in"() {
    await signIn(await ownKey());
    location.reload();
  },

  async "pick-name"(_, button) {
    await post("/session/name", { name: button.value });
    location.reload();
  },

  async "sign-out"() {
    // The key goes even if the console does not answer, and the session even if there is no store.
    await Promise.all([forgetKey(), post("/session/end")].map((step) => step.catch(() => undefined)));
    location.assign("/");
  },

  async search(form) {
    const { name, value } = find("input", HTMLInputElement, form);
    location.search = String(new URLSearchParams({ [name]: value.trim() }));
  },

  async publish(form, button) {
    const body = JSON.parse(form.dataset.body || "");
    for (const note of form.querySelectorAll("textarea")) if (note.value.trim()) body[note.name] = note.value.trim();
    for (const tick of form.querySelectorAll("input")) body[tick.name] = tick.checked;
    if (button.name) body[button.name] = button.value;
    if (!(await confirmed(button))) return;
    await publish(form, body);
    location.assign(form.dataset.then || "");
  },

  async draft(form, button) {
    dropPreview();
    const [data, editsThen] = [new FormData(form), edits];
    if ([...data.values()].some((it) => it instanceof File && it.size > Number(words.fileMib) * 2 ** 20)) {
      throw new Refusal(`${words.tooLarge}${words.fileMib}`);
    }
    data.set("action", button.value);
    const { html, bodies, then } = await post(location.href, data);
    if (then) return location.assign(then);
    if (edits !== editsThen) return;
    const preview = find("#preview", HTMLElement);
    // The server's own markup, in which users' text is escaped.
    [preview.innerHTML, preview.hidden, draft] = [html, false, { bodies, sent: 0 }];
    preview.focus({ preventScroll: true });
    preview.scrollIntoView();
  },

  async send(form) {
    const sending = draft;
    try {
      for (; sending.sent < sending.bodies.length; sending.sent++) await publish(form, sending.bodies[sending.sent]);
    } catch (error) {
      if (!(error instanceof Refusal && sending.sent > 0)) throw error;
      throw new Refusal(`${error.message} ${words.partsSent}${sending.sent} / ${sending.bodies.length}`);
    }
    location.assign(form.dataset.then || "");
  },
};

document.addEventListener("input", dropPreview);

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  event.preventDefault();
  if (!(form instanceof HTMLFormElement && button instanceof HTMLButtonElement)) return;
  if (form.hasAttribute("aria-busy")) return;
  const refusal = find("#refusal", HTMLElement);
  refusal.hidden = true;
  form.setAttribute("aria-busy", "true");
  deeds[form.dataset.does || ""](form, button)
    .catch((error) => {
      const message = error instanceof Refusal ? error.message : `${words.noCrypto} (${error})`;
      find("span", HTMLElement, refusal).textContent = message;
      refusal.hidden = false;
    })
    .finally(() => form.removeAttribute("aria-busy"));
});

find("#dismiss", HTMLButtonElement).onclick = () => (find("#refusal", HTMLElement).hidden = true);

if (document.getElementById("kept-key")) {
  keptKey().then((key) => {
    find("#public-key", HTMLElement).textContent = key ? key.publicKey : "";
    find("#kept-key", HTMLElement).hidden = !key;
  });
}

keepUpToDate();
