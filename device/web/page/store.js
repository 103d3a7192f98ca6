// Results that outlive a reload. They are too large for `localStorage`.

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
const settled = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

/** @param {IDBTransactionMode} mode */
async function results(mode) {
  const request = indexedDB.open("eddylab", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("results", { keyPath: "kind" });
  return (await settled(request)).transaction("results", mode).objectStore("results");
}

/** It replaces the last of its kind. @param {import("./results.js").Result} result */
export const keep = async (result) => void (await settled((await results("readwrite")).put(result)));

/** @returns {Promise<import("./results.js").Result[]>} */
export const kept = async () => settled((await results("readonly")).getAll());
