// Many add-ons side by side on a real API server. docs/accuracy.md has the method and the figures.
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { scopeOfCluster } from '../../src/explain/scope.ts';
import { why } from '../../src/explain/why.ts';
import { Cluster as Connection } from '../../src/kube/cluster.ts';
import { groupOf, isCustomGroup, kindKey, refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { uniqueBy } from '../../src/model/unique.ts';
import { lookupFinalizer } from '../../src/rules/catalog.ts';
import { dryRunRemoval } from '../../src/writes/dry-run-removal.ts';
import { useCluster } from '../lab/cluster.ts';
import { clusterObjects, controllerFindings, label, mark, readAddons, STATES } from './addons.ts';
import { CONTROLLERS, stateOf } from './cluster-state.ts';

vi.mock('../../src/rules/catalog.ts', { spy: true });

const folders = [join(import.meta.dirname, 'fixtures'), process.env.LINGER_EXTRA_ADDONS || []].flat();

describe.for(folders.map((folder) => [basename(folder), folder]))('the add-ons in %s', ([, folder]) => {
  const cluster = useCluster({ controllerManager: true, controllerManagerFlags: CONTROLLERS, audit: false });
  const state = stateOf(cluster);
  const addons = readAddons(folder);
  const started = Date.now();
  let connection;
  let own, anonymous, foreign, live;

  beforeAll(async () => {
    await state.change(clusterObjects(addons, 'running', undefined, started));
    const create = (rows, prefix) =>
      Promise.all(
        rows.map(async (row, at) => ({ ...row, object: await state.create(row, `${prefix}-${at}`) })),
      );
    const fromManifest = {
      finalizer: 'other.io/hold',
      addedBy: 'kubectl-client-side-apply',
      workload: undefined,
    };
    own = await create(addons.finalizers, 'own');
    anonymous = await create(addons.finalizers, 'anonymous');
    for (const { object } of anonymous) await cluster.patch(object, { metadata: { managedFields: [{}] } });
    foreign = await create(
      addons.finalizers.map((row) => ({ ...row, ...fromManifest })),
      'foreign',
    );
    const status = { conditions: [{ type: 'Ready', status: 'False' }] };
    const reporting = addons.finalizers.filter(
      (row) => row.statusBy && isCustomGroup(groupOf(row.apiVersion)),
    );
    live = await create(
      uniqueBy(reporting, kindKey).map((row) => ({ ...row, finalizer: undefined, status })),
      'live',
    );
    for (const { object } of [...own, ...anonymous, ...foreign])
      await cluster.delete(object, { propagationPolicy: 'Background' });
    connection = await Connection.open({ kubeconfig: cluster.kubeconfig });
  }, 600_000);
  afterAll(() => connection?.close());

  /** Asks about each row, with the catalog and without it. */
  async function ask(rows, controllerState) {
    const scope = scopeOfCluster(connection, DEFAULT_SETTINGS);
    const answers = [];
    for (const catalog of ['on', 'off']) {
      vi.mocked(lookupFinalizer).mockReset();
      if (catalog === 'off') vi.mocked(lookupFinalizer).mockReturnValue(undefined);
      // The catalog knows only finalizers.
      for (const row of rows.filter(({ finalizer }) => finalizer ?? catalog === 'off')) {
        const answer = await why(scope, { object: refOf(row.object), dryRun: dryRunRemoval });
        const findings = row.finalizer
          ? answer.findings.filter(({ finalizer }) => finalizer === row.finalizer)
          : controllerFindings(answer.findings[0]);
        const said = findings.map(({ confidence, message }) => `${message} (${confidence})`).join('; ');
        answers.push({
          condition: live.includes(row)
            ? 'not ready, with no finalizer'
            : `catalog ${catalog}${anonymous.includes(row) ? ', no managedFields' : ''}`,
          text: `${row.finalizer ?? 'Ready=False'} on ${row.kind}: ${said}`,
          evidence: findings.flatMap((finding) => finding.evidence?.map((each) => each.text)),
          mark: mark(findings, row, controllerState),
          confidence: findings[0]?.confidence,
        });
      }
    }
    return answers;
  }

  async function check(answers, annotate) {
    const byCondition = Map.groupBy(answers, ({ condition }) => condition);
    for (const [condition, all] of byCondition) {
      const right = all.filter(({ mark }) => mark === 'right');
      const sure = right.filter(({ confidence }) => confidence !== 'possible');
      const unsure = all.filter(({ mark }) => mark === 'unsure').map(({ text }) => `\n  ${text}`);
      await annotate(
        `${condition}: ${right.length} of ${all.length} right, ${sure.length} of them likely or confirmed${unsure.join('')}`,
      );
    }
    expect(answers.filter(({ mark }) => mark === 'wrong')).toEqual([]);
    const usual = byCondition.get('catalog on');
    const notRight = usual.filter(({ mark }) => mark !== 'right').map(({ text }) => text);
    expect(notRight.length, notRight.join('\n')).toBeLessThanOrEqual(usual.length / 10);
  }

  test('a finalizer from a manifest is not blamed on any of them', async ({ annotate }) => {
    await state.change(clusterObjects(addons, 'running', undefined, started));
    await check(await ask(foreign, 'running'), annotate);
  });

  test.for(STATES)('controller: %s', { timeout: 600_000 }, async (name, { annotate }) => {
    const sceneOf = (row) =>
      name === 'running' ? '' : ['uninstalled', 'no trace'].includes(name) ? row.addon : label(row.workload);
    const answers = [];
    for (const rows of Map.groupBy([...own, ...anonymous, ...live], sceneOf).values()) {
      await state.change(clusterObjects(addons, name, rows[0], started));
      answers.push(...(await ask(rows, name)));
    }
    await check(answers, annotate);
  });
});
