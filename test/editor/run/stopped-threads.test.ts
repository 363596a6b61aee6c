import { expect, test } from 'vitest';
import { StoppedThreads } from '../../../src/editor/run/stopped-threads.ts';

const event = (name, body = {}) => ({ type: 'event', event: name, body });
const stop = (threadId, allThreadsStopped = false) => event('stopped', { threadId, allThreadsStopped });
const ask = (command, threadId) => ({ type: 'request', command, arguments: { threadId } });
const answer = (command, body = {}, success = true) => ({ type: 'response', command, success, body });
const ONE = { allThreadsContinued: false };

test.for([
  ['a stop', [stop(1)], true],
  ['a continue with no event', [stop(1), stop(2), ask('continue', 1), answer('continue')], false],
  ['a continue that fails', [stop(1), ask('continue', 1), answer('continue', {}, false)], true],
  ['one of two threads continues', [stop(1), stop(2), ask('continue', 1), answer('continue', ONE)], true],
  ['the program continues by itself', [stop(1, true), event('continued', { threadId: 2 })], false],
  ['a step that never ends', [stop(1, true), ask('stepOut', 2), answer('stepOut')], false],
  ['a step that ends before its answer', [stop(1), ask('next', 1), stop(1), answer('next')], true],
  ['a look at a variable', [stop(1), ask('evaluate'), answer('evaluate')], true],
  ['the stopped thread exits', [stop(1), event('thread', { reason: 'exited', threadId: 1 })], false],
  ['a restart', [stop(1), ask('restart'), answer('restart')], false],
  ['the end of the program', [stop(1), event('terminated')], false],
])('%s', ([, messages, paused]) => {
  const threads = new StoppedThreads();
  for (const message of messages) threads.read(message);
  expect(threads.isPaused).toBe(paused);
});
