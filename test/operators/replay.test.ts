import { expect, test } from 'vitest';
import { pathOf, RECORDINGS, replay } from './recordings.ts';

test.for(Object.entries(RECORDINGS))('the recording %s gives the warnings %j', async ([name, rules]) => {
  const { code, changes, gaps, warnings } = await replay(pathOf(name));
  const types = changes.filter(({ object }) => object.name === 'orders').map(({ type }) => type);
  expect(types).toEqual(expect.arrayContaining(['created', 'changed']));
  expect({ code, gaps, warnings }).toEqual({ code: rules.length > 0 ? 1 : 0, gaps: [], warnings: rules });
});
