// Programs whose status and output must be the same with the probe and without it. Each signals itself.
const { spawnSync, spawn, fork } = require('node:child_process');
const { Worker } = require('node:worker_threads');
const fs = require('node:fs');
const http = require('node:http');
const { choose } = require('./routes');

const probe = globalThis[Symbol.for('lastgasp')];
const step = (name, dispose) => (probe ? probe.step(name, {}, dispose) : dispose());
const log = console.log;

function terminate(listener) {
  const alive = setTimeout(() => {}, 60_000);
  if (listener) process.once('SIGTERM', () => clearTimeout(alive)).on('SIGTERM', listener);
  process.kill(process.pid, 'SIGTERM');
}

async function ticks(name, count) {
  for (let tick = 0; tick < count; tick += 1) log(name, await tick);
}

const permission = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';
const restricted = [permission, '--no-warnings', '-p', '"child ran"'];

choose({
  'default-action': () => terminate(),
  listeners() {
    const show = () =>
      log(
        process.eventNames(),
        process.rawListeners('SIGTERM').map((listener) => listener.name),
      );
    show();
    log(Object.keys(process), Object.keys(globalThis), process.kill.name, setInterval.name, setInterval.length);
    terminate(function stop(...args) {
      log(this === process, args);
      show();
    });
  },
  order() {
    terminate(() => {
      setImmediate(log, 'immediate');
      process.nextTick(log, 'tick');
      step('a', () => ticks('a', 2)).then(() => log('a done'));
      step('b', async () => step('c', () => ticks('c', 1))).then(() => log('b done'));
      ticks('beside', 9);
    });
    ticks('start', 2);
    process.nextTick(log, 'first tick');
  },
  'step-results'() {
    const promise = Promise.resolve();
    const lazy = { runs: 0, then: (resolve) => resolve((lazy.runs += 1)) };
    const error = new Error('thrown');
    terminate(async () => {
      log(
        step('value', () => 7),
        step('promise', () => promise) === promise,
        await step('lazy', () => lazy),
      );
      try {
        step('throws', () => {
          throw error;
        });
      } catch (caught) {
        log(caught === error);
      }
    });
  },
  'unhandled-rejection'() {
    process.on('unhandledRejection', (error) => log('unhandled', error.message));
    process.on('rejectionHandled', () => log('handled late'));
    terminate(async () => {
      step('ignored', () => Promise.reject(new Error('step')));
      // V8 names this step's own promise as the parent of what it awaits, which is no handler of the app's.
      step('ignored later', async () => {
        await 1;
        await 2;
        throw new Error('later');
      });
      step('caught', () => Promise.reject(new Error('caught'))).catch(() => {});
      await null;
      throw new Error('listener');
    });
  },
  'fatal-rejection': () => terminate(() => void step('fatal', () => Promise.reject(new Error('fatal')))),
  'throwing-listener'() {
    terminate(() => {
      throw new Error('fatal');
    });
  },
  'stack-trace-accessor'() {
    let format;
    const get = () => format && ((...args) => `wrapped ${format(...args)}`);
    Object.defineProperty(Error, 'prepareStackTrace', {
      get,
      set: (value) => {
        format = value;
      },
      configurable: true,
    });
    Error.prepareStackTrace = () => 'formatted';
    terminate(() => log(new Error().stack));
  },
  'stack-trace-frozen'() {
    Object.defineProperty(Error, 'prepareStackTrace', { value: undefined, writable: false, configurable: false });
    terminate(() => log(Error.stackTraceLimit));
  },
  'reused-descriptor'() {
    const numbers = fs.readdirSync('/proc/self/fd').map(Number);
    const isJournal = (fd) => fs.existsSync(`/proc/self/fd/${fd}`) && fs.fstatSync(fd).isFile() && fd > 2;
    numbers.filter(isJournal).forEach((fd) => fs.closeSync(fd));
    const own = `${process.env.LASTGASP_JOURNAL}.own`;
    for (let count = 0; count < 3; count += 1) fs.openSync(own, 'a');
    terminate(() => log(fs.statSync(own).size));
  },
  'exit-code'() {
    process.on('exit', (code) => log('exit', code, (process.exitCode = 5)));
    terminate(() => process.exit(3));
  },
  'signal-exit'() {
    require('signal-exit').onExit((code, signal) => log(code, signal));
    terminate();
  },
  server() {
    const server = http.createServer().listen(0, '127.0.0.1', () => {
      terminate(() => {
        server.on('close', () => log('event'));
        log(server.close((error) => log('first', error)) === server);
        server.close((error) => log('second', error.code));
      });
    });
  },
  thread: () => new Worker('console.log("thread ran")', { eval: true }),
  'restricted-children'() {
    log(spawnSync(process.execPath, restricted, { encoding: 'utf8' }).stdout);
    spawn(process.execPath, restricted, { stdio: 'inherit' }).on('exit', (code) => {
      log(code);
      spawn(`"${process.execPath}" ${permission} --no-warnings -p 1`, { shell: true, stdio: 'inherit' }).on(
        'exit',
        log,
      );
    });
  },
  'children-with-option-files'() {
    const cwd = fs.mkdtempSync(`${require('node:os').tmpdir()}/options-`);
    fs.writeFileSync(`${cwd}/node.config.json`, '{"nodeOptions":{"max-http-header-size":1234}}');
    fs.writeFileSync(`${cwd}/options.env`, 'NODE_OPTIONS=--max-http-header-size=1234');
    const flags = [
      '--env-file=options.env',
      '--experimental-config-file=node.config.json',
      '--experimental-default-config-file',
    ];
    for (const flag of flags) {
      log(spawnSync(process.execPath, [flag, '-p', 'http.maxHeaderSize'], { cwd, encoding: 'utf8' }).stdout);
    }
    fs.rmSync(cwd, { recursive: true });
  },
  'child-as-another-user'() {
    const options = { uid: process.getuid() || 65534, cwd: '/', stdio: 'inherit' };
    spawn('sh', ['-c', 'echo node would load "$NODE_OPTIONS"'], options).on('exit', log);
  },
  'child-after-the-probe-is-deleted'() {
    fs.rmSync(process.env.PROBE);
    log(spawnSync(process.execPath, ['-p', '"child ran"'], { encoding: 'utf8' }).stdout);
    fork(__filename, ['thread']);
  },
  'forked-child': () => fork(__filename, ['order']).on('exit', log),
});
