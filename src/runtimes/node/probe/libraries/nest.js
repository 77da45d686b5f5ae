'use strict';
// NestJS: each lifecycle hook of each provider becomes a step.

const libraries = require('../core/libraries');
const { around, before, safely } = require('../core/patch');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const steps = require('../core/steps');

const HOOKS = ['onModuleDestroy', 'beforeApplicationShutdown', 'onApplicationShutdown'];

/** @type {WeakSet<object>} */
const watched = new WeakSet();

/**
 * Whether an object really has a method. A proxy may make one up for any name.
 * @param {object | null} object
 * @param {string} name
 * @returns {boolean}
 */
function defines(object, name) {
  if (object === null) return false;
  const property = Object.getOwnPropertyDescriptor(object, name);
  return property ? typeof property.value === 'function' : defines(Object.getPrototypeOf(object), name);
}

/**
 * @param {any} instance
 * @param {unknown} token What the provider is injected by.
 */
function watchInstance(instance, token) {
  if (Object(instance) !== instance || watched.has(instance)) return;
  watched.add(instance);
  for (const hook of HOOKS.filter((name) => defines(instance, name))) {
    const className = Object.getPrototypeOf(instance)?.constructor?.name;
    const component = className && className !== 'Object' ? className : String(token);
    if (!Object.isExtensible(instance)) return role.unobserved(component, 'frozen');
    around(instance, hook, (original, self, args) => {
      const step = safely(component, () => steps.start({ component, hook, instance: steps.identity(instance) }));
      return steps.within(step, () => Reflect.apply(original, self, args));
    });
  }
}

/** @param {any} application */
function watchProviders(application) {
  if (!shutdown.isActive()) return;
  for (const { providers, controllers, injectables, middlewares } of application.container.getModules().values()) {
    for (const wrapper of [providers, controllers, injectables, middlewares].flatMap((group) => [...group.values()])) {
      safely('a Nest provider', () => {
        const hosts = wrapper.isTransient ? wrapper.getStaticTransientInstances() : [wrapper];
        for (const host of hosts) watchInstance(host?.instance, wrapper.name);
      });
    }
  }
}

/** @param {any} exports */
function adapt(exports) {
  // The one method that both `close()` and Nest's own signal listener go through.
  before(exports.NestApplicationContext.prototype, 'callDestroyHook', watchProviders);
}

/**
 * Nest 12 is an ES module, which no cache shows. Two CommonJS packages that it imports give it away, and `require`
 * then returns the loaded copy. Loading a Nest that is installed but unused would take half a second.
 */
function adaptImported() {
  const nest = libraries.named('@nestjs/core');
  const paths = Object.keys(require.cache);
  const [iterare, stringify] = ['iterare', 'fast-safe-stringify'].map((name) => {
    return paths.find((path) => path.includes(`/node_modules/${name}/`));
  });
  if (!iterare || !stringify || paths.some((path) => path.endsWith(nest.file))) return;
  let path;
  try {
    path = require.resolve(`${nest.name}/${nest.file}`, { paths: [process.argv[1] ?? '.', '.', iterare] });
  } catch {
    return;
  }
  libraries.adapt(nest, path, () => require(path));
}

function prepare() {
  shutdown.on('enter', '@nestjs/core', adaptImported);
}

module.exports = { adapt, prepare };
