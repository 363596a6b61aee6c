// Runs the warning rules on plain revisions. Each function gives the `run` of a table row.
import { changeOf } from '../../src/model/change.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { objectWarnings, repeatWarnings, requestWarnings, writeWarnings } from '../../src/rules/warnings.ts';
import { RecentWrites } from '../../src/watch/recent-writes.ts';
import { GROUP, make, NOW } from './builders.ts';

const on = { type: 'boolean', default: true };
const properties = {
  preload: on,
  replicas: { type: 'integer', default: 1 },
  plain: { type: 'boolean' },
  tls: { type: 'object', default: { on: true }, properties: { on: { type: 'boolean' } } },
  ports: { type: 'array', items: { type: 'object', properties: { open: on } } },
};
export const SCHEMA = {
  apiVersion: `${GROUP}/v1`,
  kind: 'Widget',
  statusSubresource: true,
  schema: { properties: { spec: { properties }, status: { properties: { ready: on } } } },
};

/** A Widget with no finalizers and no managedFields. */
export const bare = (fields = {}) => make(`${GROUP}/v1`, 'Widget', 'shop/w', fields);

function change(before, object, { writer = undefined, ...more } = {}) {
  const revision = { event: 'modified', time: NOW, object, partial: false, inferred: false };
  const found = changeOf({ object: before, partial: false }, revision);
  return { ...found, writer: writer ?? found.writer, ...more };
}

export const onObject =
  (object, more = {}) =>
  () =>
    objectWarnings({ object, partial: false, schema: SCHEMA, now: NOW, settings: DEFAULT_SETTINGS, ...more });

export const onWrite =
  (before, object, writer, more = {}) =>
  () =>
    writeWarnings({ change: change(before, object, { writer, ...more }), schema: SCHEMA });

/** What the proxy of `linger run` adds to a request. */
export const PROXIED = {
  apiVersion: `${GROUP}/v1`,
  contentType: 'application/json',
  code: 200,
  warnings: [],
};

/** A request from an audit log, or with `proxied` from `linger run`. By default it is a patch of the object by `manager`. */
export const onRequest =
  (
    before,
    sent,
    object,
    { verb = 'patch', manager = 'manager', subresource = undefined, proxied = undefined, ...more } = {},
  ) =>
  () =>
    requestWarnings({
      request: { verb, sent, writer: { manager, subresource }, proxied },
      before,
      object,
      partial: false,
      schema: SCHEMA,
      ...more,
    });

/** `count` writes, one each second, of which 20 make a finding. `statusAt` and `managerAt` get the number of the write. */
export const onRepeats =
  (count, statusAt, managerAt: (turn: number) => string = () => 'manager', base = bare()) =>
  () => {
    const recent = new RecentWrites();
    const revision = (turn) => ({ ...base, status: statusAt(turn) });
    let input;
    for (let turn = 1; turn <= count; turn++) {
      const more = { time: NOW + turn * 1000, writer: { manager: managerAt(turn) } };
      // A threshold of `count` makes it return all the writes after the last one.
      input = recent.add(change(revision(turn - 1), revision(turn), more), count);
    }
    return repeatWarnings({ ...input, threshold: 20 });
  };

export const timeAt = (turn) => new Date(NOW + turn * 1000).toISOString();
export const alternating = (turn) => (turn % 2 ? 'left' : 'right');
