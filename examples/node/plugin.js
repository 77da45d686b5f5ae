'use strict';
// A tree of plugins. Each is told `dispose`, runs its own dispose, stops its children, and drops its listeners last.

const { EventEmitter } = require('node:events');
const { step } = require('./step');

/** @typedef {(plugin: Plugin) => (() => unknown) | void} Setup Returns the plugin's dispose function. */

class Plugin extends EventEmitter {
  /** @type {Plugin[]} */
  #children = [];
  /** @type {Promise<void> | undefined} */
  #stopped;
  #setup;
  #dispose;

  /**
   * @param {string} name
   * @param {Setup} setup
   */
  constructor(name, setup) {
    super();
    this.name = name;
    this.#setup = setup;
    this.#dispose = setup(this);
  }

  /**
   * @param {string} name
   * @param {Setup} setup
   */
  use(name, setup) {
    if (this.#stopped) throw new Error(`${this.name} is disposed`);
    this.#children.push(new Plugin(name, setup));
  }

  /**
   * Stops one child and starts it afresh.
   * @param {string} name
   */
  async reload(name) {
    const child = this.#children.find((plugin) => plugin.name === name);
    if (!child) throw new Error(`there is no plugin ${name}`);
    await child.stop();
    this.#children.splice(this.#children.indexOf(child), 1);
    this.use(name, child.#setup);
  }

  /**
   * A second call joins the first.
   * @param {number} [timeout] In seconds.
   * @returns {Promise<void>}
   */
  stop(timeout) {
    this.#stopped ??= step(this.name, { timeout }, async () => {
      this.emit('dispose');
      await this.#dispose?.();
      for (const child of this.#children) await child.stop();
      this.removeAllListeners();
    });
    return this.#stopped;
  }
}

module.exports = { Plugin };
