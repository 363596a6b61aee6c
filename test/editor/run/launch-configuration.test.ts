import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runRequestOf, withEnvironment } from '../../../src/editor/run/launch-configuration.ts';
import { privateFolder } from '../../../src/store/home.ts';

const request = (more, folder = '/work') =>
  runRequestOf({ name: 'Operator', request: 'launch', linger: true, ...more }, folder);

test('only a configuration that asks for it gets a run', () => {
  expect([undefined, false].map((linger) => request({ linger, request: 'attach' }))).toEqual([
    undefined,
    undefined,
  ]);
  expect(request({ linger: { faults: ['conflict'] } })).toEqual({
    command: 'Operator',
    faults: ['conflict'],
    variables: {},
  });
});

test.for([
  [{ request: 'attach' }, 'cannot attach'],
  [{ linger: 'true' }, 'must be true, false'],
  [{ linger: { faults: ['confict'] } }, 'lost-reply'],
  [{ linger: { fault: ['conflict'] } }, 'faults'],
])('%j is refused', ([config, message]) => {
  expect(() => request(config)).toThrow(message);
});

test.for([
  [{ env: { KUBECONFIG: 'a' }, cwd: 'cmd' }, '/work/cmd/a'],
  [{ env: ['KUBECONFIG=/a=b:c'] }, '/a=b:/work/c'],
  [{ type: 'cppdbg', environment: [{ name: 'KUBECONFIG', value: '/a' }] }, '/a'],
  [{ env: { KUBECONFIG: '/of/the/editor' }, envFile: 'missing' }, undefined],
])('the kubeconfig of %j', ([config, kubeconfig]) => {
  vi.stubEnv('KUBECONFIG', '/of/the/editor');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(request(config).kubeconfig).toBe(kubeconfig);
});

test('an env file names the kubeconfig, unless env does', () => {
  const folder = privateFolder('launch');
  writeFileSync(join(folder, '.env'), 'KUBECONFIG="/from/file"\n');
  expect(request({ envFile: '.env' }, folder).kubeconfig).toBe('/from/file');
  expect(request({ envFile: '.env', env: { KUBECONFIG: '/a' } }, folder).kubeconfig).toBe('/a');
});

test.for([
  [{ env: { A: '1', OLD: '2' } }, { env: { A: '1', OLD: '', KUBECONFIG: '/proxy' } }],
  [{ env: ['A=1'] }, { env: ['A=1', 'KUBECONFIG=/proxy'] }],
  [
    { type: 'cppdbg', environment: [{ name: 'KUBECONFIG', value: '/own' }] },
    { type: 'cppdbg', environment: [{ name: 'KUBECONFIG', value: '/proxy' }] },
  ],
])('%j gets the variables of the run', ([config, expected]) => {
  vi.stubEnv('OLD', undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(withEnvironment(config, { KUBECONFIG: '/proxy', OLD: null })).toEqual(expected);
});
