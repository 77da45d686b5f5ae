'use strict';
// Runs in a thread of its own under `check`. While the main thread's loop is blocked in a shutdown, it has that
// thread's stack written.

const { Session } = require('node:inspector');
const { parentPort, workerData: beats } = require('node:worker_threads');
const journal = require('./core/journal');

const LOOK_EVERY_MS = 100;
const FIRST_SAMPLE_AT_LOOK = 4;

/** @type {object | undefined} The main thread, while it waits for a child. */
let waitingForChild;
let lastBeats = 0;
let silentLooks = 0;
let nextSample = FIRST_SAMPLE_AT_LOOK;

function sample() {
  if (waitingForChild) return void journal.write('stacks', { source: 'dump', threads: [waitingForChild] });
  // The inspector interrupts running code. A session that stayed connected would have Node print a line at the exit.
  const session = new Session();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: "globalThis[Symbol.for('lastgasp.blocked')]()" });
  session.disconnect();
}

function look() {
  const now = Number(Atomics.load(beats, 0));
  silentLooks = now === lastBeats ? silentLooks + 1 : 0;
  lastBeats = now;
  if (silentLooks === 0) nextSample = FIRST_SAMPLE_AT_LOOK;
  if (silentLooks < nextSample || !journal.hasBegun()) return;
  nextSample = Math.ceil(silentLooks * 1.5);
  sample();
}

journal.open(String(process.env.LASTGASP_JOURNAL), process.env.LASTGASP_JOURNAL_START || undefined);
parentPort?.on('message', (thread) => (waitingForChild = thread));
setInterval(look, LOOK_EVERY_MS);
