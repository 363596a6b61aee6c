import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { workspaceOf } from '../../lint/go/check.ts';
import { ruleTable } from '../table.ts';
import { afterFix, lint } from './go-code.ts';

const FAKE = 'sigs.k8s.io/controller-runtime/pkg/client/fake';
const file = (body, path = FAKE) =>
  `package controller\nimport "${path}"\nfunc TestIt(t *testing.T) {\n${body}\n}\n`;
const on = (body, path?) => lint(file(body, path), 'a_test.go');
const pod = (fields) => `&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", ${fields}}}`;
const build = (objects, method = 'WithObjects') =>
  `c := fake.NewClientBuilder().${method}(${objects}).Build()`;

const STAMP = 'DeletionTimestamp: &now';
const HOLD = 'Finalizers: []string{"example.com/test"}';
const STOPPING = pod(STAMP);
const REFUSED = { at: STAMP, message: expect.stringContaining('panics') };

const ASSIGN = 'p.DeletionTimestamp = &now';
const SETTER = 'p.SetDeletionTimestamp(&now)';
const stamped = (lines, object = pod('')) => `p := ${object}\n${lines}\n${build('p')}`;

const SEED = `p := ${pod(HOLD)}\n${build('p')}`;
const DELETE = 'require.NoError(t, c.Delete(ctx, p))';
const GET = 'c.Get(ctx, client.ObjectKeyFromObject(p), p)';
const GONE = `err := ${GET}\nassert.True(t, apierrors.IsNotFound(err))`;
const afterDelete = (rest) => on(`${SEED}\n${DELETE}\n${rest}`);
const KEPT = { message: expect.stringContaining('Run the reconciler first') };

ruleTable('go-fake-client-deleting', {
  finds: [
    ['an object in place', on(build(STOPPING)), REFUSED],
    ['a variable', on(`p := ${STOPPING}\n${build('other, p', 'WithRuntimeObjects')}`), REFUSED],
    ['a slice', on(`p := ${STOPPING}\nall := []client.Object{p}\n${build('all...')}`), REFUSED],
    ['a list', on(build(`&corev1.PodList{Items: []corev1.Pod{${STOPPING.slice(1)}}}`, 'WithLists')), REFUSED],
    ['an empty list of finalizers', on(build(pod(`${STAMP}, Finalizers: []string{}`))), REFUSED],
    [
      'a row of a table, but not its expected result',
      on(
        `rows := []row{{have: ${STOPPING}, want: ${STOPPING}}}\nfor _, tc := range rows {\n${build('tc.have')}\n}`,
      ),
      REFUSED,
    ],
    ['an assigned timestamp', on(stamped(ASSIGN)), { ...REFUSED, at: ASSIGN }],
    ['a setter', on(stamped(SETTER)), { ...REFUSED, at: SETTER }],
    ['an empty literal', on(stamped(`p.SetName("a")\n${SETTER}`, '&corev1.Pod{}')), { at: SETTER }],
    ...['var got corev1.Pod', 'got := *new(corev1.Pod)'].map((declared) => [
      `a Get into ${declared}`,
      afterDelete(`${declared}\n${GONE.replace('), p)', '), &got)')}`),
      KEPT,
    ]),
    ['testify after Delete', afterDelete(GONE), { ...KEPT, at: 'assert.True(t, apierrors.IsNotFound(err))' }],
    [
      'an if after Delete',
      afterDelete(`if err := ${GET}; !apierrors.IsNotFound(err) {\nt.Fatal(err)\n}`),
      KEPT,
    ],
    ['Gomega after Delete', afterDelete(`Expect(apierrors.IsNotFound(${GET})).To(BeTrue())`), KEPT],
    [
      'a key with the same name',
      afterDelete(
        'got := &corev1.Pod{}\nerr := c.Get(ctx, client.ObjectKey{Name: "a"}, got)\nrequire.Error(t, err)',
      ),
      KEPT,
    ],
    [
      'an object from Create',
      on(`p := ${pod(HOLD)}\n${build('')}\nc.Create(ctx, p)\n${DELETE}\n${GONE}`),
      KEPT,
    ],
  ],
  ignores: [
    ['a terminating object with a finalizer', on(build(pod(`${STAMP}, ${HOLD}`)))],
    ['a finalizer that is added later', on(`p := ${STOPPING}\np.Finalizers = names\n${build('p')}`)],
    ['a helper that may add one', on(`p := ${STOPPING}\nhold(p)\n${build('p')}`)],
    ['a helper in the argument', on(build(`held(${STOPPING})`))],
    ['a timestamp that is taken away', on(`p := ${STOPPING}\np.DeletionTimestamp = nil\n${build('p')}`)],
    ['a timestamp on an object with a finalizer', on(stamped(ASSIGN, pod(HOLD)))],
    ['a timestamp on metadata from elsewhere', on(stamped(ASSIGN, '&corev1.Pod{ObjectMeta: meta}'))],
    ['a timestamp on an object from a helper', on(stamped(ASSIGN, 'newPod()'))],
    ['a timestamp under a condition', on(stamped(`if tc.deleting {\n${ASSIGN}\n}`))],
    ['a timestamp that a setter takes away', on(stamped(`${ASSIGN}\np.SetDeletionTimestamp(nil)`))],
    [
      'a timestamp that an alias takes away',
      on(`p := ${STOPPING}\nq := p\nq.DeletionTimestamp = nil\n${build('q')}`),
    ],
    ['a timestamp after the builder', on(`${stamped('')}\n${ASSIGN}`)],
    ['a scope that may add a finalizer', on(stamped('s := scope.New(Params{P: p})\ns.Hold()', STOPPING))],
    [
      'a scope that may remove the finalizers',
      on(`${SEED}\ns := scope.New(Params{C: c, P: p})\ns.Close()\n${DELETE}\n${GONE}`),
    ],
    [
      'a variable of another kind',
      afterDelete(`var got corev1.Secret\n${GONE.replace('), p)', '), &got)')}`),
    ],
    ['a timestamp that may be nil', on(build(pod('DeletionTimestamp: tc.deleted')))],
    ['an object that the client does not get', on(`p := ${STOPPING}\n${build('other')}\ncheck(c, p)`)],
    ['a name that another subtest uses', on(`{\np := ${STOPPING}\n}\n{\np := ${pod('')}\n${build('p')}\n}`)],
    [
      'a value from another spec',
      on(`It("a", func() {\np = ${STOPPING}\n})\nIt("b", func() {\n${build('p')}\n})`),
    ],
    [
      'a row that a condition may leave out',
      on(
        `rows := []row{{have: ${STOPPING}}}\nfor _, tc := range rows {\nif tc.stored {\n${build('tc.have')}\n}\n}`,
      ),
    ],
    ['a test of the panic', on(`assert.Panics(t, func() {\n${build(STOPPING)}\n})`)],
    ["client-go's fake", on(build(STOPPING), 'k8s.io/client-go/kubernetes/fake')],
    ['a reconcile after Delete', afterDelete(`r.Reconcile(ctx, req)\n${GONE}`)],
    ['finalizers that are removed before Delete', on(`${SEED}\nr.Reconcile(ctx, req)\n${DELETE}\n${GONE}`)],
    [
      'an object that is expected to stay',
      afterDelete(`err := ${GET}\nassert.False(t, apierrors.IsNotFound(err))`),
    ],
    ['a Get of another object', afterDelete(GONE.replace('Object(p)', 'Object(child)'))],
    [
      'a child with a name from the object',
      afterDelete(GONE.replace(GET, 'c.Get(ctx, client.ObjectKey{Name: p.Name + "-data"}, p)')),
    ],
    ['a namesake of another kind', afterDelete(GONE.replace('), p)', '), &corev1.Secret{})'))],
    [
      'a wait for a running controller',
      afterDelete(`Eventually(func() error { return ${GET} }).ShouldNot(Succeed())`),
    ],
    ['an object with no finalizers', on(`p := ${pod('Finalizers: nil')}\n${build('p')}\n${DELETE}\n${GONE}`)],
    ['a real client', on(`p := ${pod(HOLD)}\nc := connect()\nc.Create(ctx, p)\n${DELETE}\n${GONE}`)],
  ],
});

test.each([
  [STAMP, `${HOLD}, ${STAMP}`],
  [`\n\t\t${STAMP},\n`, `\n\t\t${HOLD.replace(' ', ' '.repeat(8))},\n\t\t${STAMP},\n`],
  [`${STAMP}, Finalizers: nil`, `${STAMP}, ${HOLD}`],
])('adds a finalizer to %j', (fields, wanted) => {
  expect(afterFix(file(build(pod(fields))))).toBe(file(build(pod(wanted))));
});

test.each([ASSIGN, SETTER])('adds a finalizer before %s', (line) => {
  expect(afterFix(file(stamped(line)))).toBe(file(stamped(`p.${HOLD.replace(':', ' =')}\n${line}`)));
});

test.each([
  ['v0.14.7', 0],
  ['v0.15.0', 1],
])('with controller-runtime %s in go.mod, reports %i refused objects', (version, count) => {
  const folder = mkdtempSync(join(tmpdir(), 'linger-go-mod-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'go.mod'), `module a\nrequire sigs.k8s.io/controller-runtime ${version}\n`);
  const path = join(folder, 'controller/a_test.go');
  expect(workspaceOf({ [path]: file(build(STOPPING)) }).lint(path)).toHaveLength(count);
});
