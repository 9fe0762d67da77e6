// A person's key: read from its nkey seed, kept in this browser where no script can export it.

/**
 * @typedef {object} Key
 * @property {CryptoKey} secret It can sign, and cannot be read.
 * @property {string} publicKey As a pool's `people` spell it.
 */

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const USER_PREFIX = 20 << 3;
/** WebCrypto takes an Ed25519 seed only as PKCS #8, which is these bytes and then the seed. */
const PKCS8 = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];

/**
 * The same bits in groups of another size. Those left over are dropped.
 * @param {number[]} groups
 * @param {number} from
 * @param {number} to
 * @returns {number[]}
 */
function regroup(groups, from, to) {
  const bits = groups.map((group) => group.toString(2).padStart(from, "0")).join("");
  return (bits.match(new RegExp(`.{${to}}`, "g")) || []).map((group) => parseInt(group, 2));
}

/**
 * The bytes, and the CRC-16 that ends an nkey.
 * @param {number[]} bytes
 * @returns {number[]}
 */
function withChecksum(bytes) {
  let sum = 0;
  for (const byte of bytes) {
    sum ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) sum = ((sum << 1) ^ (sum & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return [...bytes, sum & 0xff, sum >> 8];
}

/**
 * The user's key in the text of a seed's file or a NATS credentials file.
 * @param {string} text
 * @returns {Promise<Key | undefined>}
 */
export async function readKey(text) {
  // A file that was saved as UTF-16 has a zero beside each letter.
  const word = text.split("\0").join("").match(/\bSU[A-Z2-7]{56}\b/);
  if (!word) return undefined;
  const bytes = regroup([...word[0]].map((letter) => BASE32.indexOf(letter)), 5, 8);
  if (String(withChecksum(bytes.slice(0, 34))) !== String(bytes)) return undefined;

  const pkcs8 = Uint8Array.from([...PKCS8, ...bytes.slice(2, 34)]);
  /** @param {boolean} extractable */
  const load = (extractable) => crypto.subtle.importKey("pkcs8", pkcs8, "Ed25519", extractable, ["sign"]);
  // Exporting is the one way to learn the public half. That copy is not kept.
  const { x = "" } = await crypto.subtle.exportKey("jwk", await load(true));
  const half = [...atob(x.replace(/-/g, "+").replace(/_/g, "/"))].map((it) => it.charCodeAt(0));
  const letters = regroup(withChecksum([USER_PREFIX, ...half]), 8, 5).map((it) => BASE32[it]);
  return { secret: await load(false), publicKey: letters.join("") };
}

/**
 * @param {Key} key
 * @param {string} message
 * @returns {Promise<string>} In unpadded base64url.
 */
export async function sign(key, message) {
  const signature = await crypto.subtle.sign("Ed25519", key.secret, new TextEncoder().encode(message));
  const base64 = btoa(String.fromCharCode(...new Uint8Array(signature)));
  return base64.replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");
}

/**
 * RFC 8785, which is how JavaScript writes JSON once the names are sorted.
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${fields.map(([name, it]) => `${JSON.stringify(name)}:${canonical(it)}`).join(",")}}`;
}

/**
 * Makes one request of the browser's store, and waits until it is committed.
 * @template T
 * @param {(store: IDBObjectStore) => IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function stored(request) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("vppflow");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", "readwrite");
      const asked = request(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

/** @returns {Promise<Key | undefined>} */
export const keptKey = () => stored((store) => store.get("own"));

/** @param {Key} key */
export const keepKey = (key) => stored((store) => store.put(key, "own"));

export const forgetKey = () => stored((store) => store.clear());
