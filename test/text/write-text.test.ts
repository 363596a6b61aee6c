import { expect, test } from 'vitest';
import { actionText, notDone, splitResult } from '../../src/text/write-text.ts';

const object = { apiVersion: 'example.com/v1', kind: 'Widget', namespace: 'shop', name: 'a.b', uid: '1' };
const removal = { action: 'remove-finalizer', object, finalizer: 'example.com/x' };
const restore = { action: 'restore-value', object, path: ['spec', 'note'], value: 'One. Two.' };

test.each([
  [
    removal,
    notDone(removal, 'failed', 'No. Never.').text,
    'Did not remove finalizer example.com/x from Widget shop/a.b.',
  ],
  [
    removal,
    `${actionText(removal, true)}. No. Never.`,
    'Removed finalizer example.com/x from Widget shop/a.b.',
  ],
  [
    restore,
    notDone(restore, 'unknown', 'No. Never.').text,
    'Tried to restore spec.note of Widget shop/a.b to "One. Two.".',
  ],
])('a result is split after the sentence that names the write (%#)', (request, text, heading) => {
  expect(splitResult(request, text)).toEqual({ heading, reason: 'No. Never.' });
});
