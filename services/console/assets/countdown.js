// Runs down the time that is left to each gate. It counts from what the server said, not by this device's clock.

/** @type {WeakMap<Element, number>} When each ends, by `performance.now()`. */
const ends = new WeakMap();

/** Shows each as hours, minutes and seconds. */
export function countDown() {
  for (const element of document.querySelectorAll("[data-seconds-left]")) {
    const end = ends.get(element) || performance.now() + Number(element.getAttribute("data-seconds-left")) * 1000;
    ends.set(element, end);
    const left = Math.max(0, Math.floor((end - performance.now()) / 1000));
    const small = [Math.floor(left / 60) % 60, left % 60].map((it) => String(it).padStart(2, "0"));
    element.textContent = [Math.floor(left / 3600), ...small].join(":");
  }
}
