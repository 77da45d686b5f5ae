'use strict';
// Remembers objects of the app's without keeping them alive.

/**
 * A weak map that can be gone through. Its values must not refer to their keys.
 * @template {object} Key
 * @template [Value=undefined]
 */
class WeakTable {
  /** @type {WeakMap<Key, Value>} */
  #values = new WeakMap();
  /** @type {WeakRef<Key>[]} */
  #keys = [];
  #sweepAt = 64;
  #isOver;

  /** @param {(key: Key) => unknown} isOver Whether a key that is still alive can be forgotten. */
  constructor(isOver) {
    this.#isOver = isOver;
  }

  /** At most twice the number of keys that were in use when it last looked. */
  get size() {
    return this.#keys.length;
  }

  /** @param {Key} key */
  has(key) {
    return this.#values.has(key);
  }

  /** @param {Key} key */
  get(key) {
    return this.#values.get(key);
  }

  /**
   * @param {Key} key
   * @param {Value} [value]
   */
  add(key, value) {
    if (this.has(key)) return;
    if (this.#keys.length >= this.#sweepAt) this.#sweepAt = Math.max(64, 2 * this.keys().length);
    this.#values.set(key, /** @type {Value} */ (value));
    this.#keys.push(new WeakRef(key));
  }

  /** The keys in use, oldest first. The others are forgotten. */
  keys() {
    /** @type {Key[]} */
    const inUse = [];
    this.#keys = this.#keys.filter((reference) => {
      const key = reference.deref();
      if (key && this.#isOver(key)) this.#values.delete(key);
      else if (key) inUse.push(key);
      return key && this.has(key);
    });
    return inUse;
  }
}

module.exports = { WeakTable };
