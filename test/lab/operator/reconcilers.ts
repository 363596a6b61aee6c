// The sample operator's controllers. Those with a bug have one that is common in real operators.
import { addFinalizer, removeFinalizer } from './client.ts';
import type { Reconciler } from './operator.ts';
import { now, type Stage } from './stage.ts';

const READY = { Ready: ['True', 'Reconciled'] };

/** No bug: holds the object with a finalizer, and lets go when it is deleted. */
export const withFinalizer =
  (finalizer: string): Reconciler =>
  async (object, client) => {
    if (object.metadata.deletionTimestamp) {
      if (removeFinalizer(object, finalizer)) await client.update(object);
      return;
    }
    if (addFinalizer(object, finalizer)) await client.update(object);
    await client.report(object, {}, READY);
  };

/** Saves its finalizer through `/status`, which answers 200 and drops it. */
export const reconcileDatabase: Reconciler = async (database, client) => {
  if (addFinalizer(database, 'db.example.com/drop-schema')) await client.updateStatus(database);
  await client.report(database, { phase: 'Ready' }, READY);
};

/** Its Go type has `Preload bool` with `omitempty`, so every Update leaves out a false. */
export const reconcileWebComponent: Reconciler = (component, client) => {
  if (component.spec.preload === false) delete component.spec.preload;
  return withFinalizer('web.example.com/unpublish')(component, client);
};

/** Adds two finalizers, and has clean-up code for one. */
export const reconcileCronTab: Reconciler = async (cronTab, client) => {
  const finalizers = ['stable.example.com/unschedule', 'stable.example.com/archive-logs'];
  if (!cronTab.metadata.deletionTimestamp) {
    if (finalizers.filter((name) => addFinalizer(cronTab, name)).length > 0) await client.update(cronTab);
    await client.report(cronTab, {}, { Ready: ['True', 'Scheduled'] });
  } else if (removeFinalizer(cronTab, finalizers[0])) {
    await client.update(cronTab);
    await client.report(cronTab, {}, { Ready: ['False', 'Unscheduled'] });
    await client.event(cronTab, 'Unscheduled', 'Removed from the schedule');
  }
};

/** No bug: reports that the Secret which the spec names is missing. */
export const reconcileMesh: Reconciler = async (mesh, client) => {
  if (mesh.status) return;
  const message = `Secret "${mesh.spec.rootCertificate}" not found`;
  await client.event(mesh, 'CertificateMissing', message, 'Warning');
  await client.report(
    mesh,
    {},
    { Ready: ['False', 'CertificateMissing', message], Degraded: ['False', 'AsExpected'] },
  );
};

/** Stamps the time into the status, so each write wakes it for the next. */
export const reconcileFeed =
  (stage: Stage): Reconciler =>
  async (feed, client) => {
    await client.report(feed, { lastSyncTime: new Date().toISOString() }, READY);
    await stage.pause(1);
  };

/** No bug: a whole life, with phases, conditions and Events. */
export const reconcileEnvironment =
  (stage: Stage): Reconciler =>
  async (environment, client) => {
    const finalizer = 'apps.example.com/teardown';
    const { metadata, spec, status } = environment;
    if (metadata.deletionTimestamp) {
      if (!metadata.finalizers?.includes(finalizer)) return;
      await client.report(environment, { phase: 'Terminating' }, { Ready: ['False', 'Draining'] });
      await client.event(environment, 'Draining', 'Closing connections');
      await stage.pause(2);
      await client.report(environment, { readyReplicas: 0 }, { Provisioned: ['False', 'Released'] });
      await client.event(environment, 'Released', 'Released the volume and the address');
      removeFinalizer(environment, finalizer);
      await client.update(environment);
    } else if (addFinalizer(environment, finalizer)) {
      await client.update(environment);
    } else if (!status?.provisionedAt) {
      const waiting = { Provisioned: ['False', 'Allocating'], Ready: ['False', 'NotProvisioned'] };
      await client.report(environment, { phase: 'Provisioning' }, waiting);
      await client.event(environment, 'Allocating', 'Allocating a volume and an address');
      await stage.pause(2);
      await client.report(environment, { provisionedAt: now() }, { Provisioned: ['True', 'Allocated'] });
    } else if (status.version !== spec.version) {
      const rolling = { Ready: ['False', 'RollingOut', `Starting ${spec.version}`] };
      await client.report(environment, { phase: 'Deploying' }, rolling);
      await stage.pause(2);
      const running = { phase: 'Running', version: spec.version, readyReplicas: spec.replicas };
      await client.report(environment, running, {
        Ready: ['True', 'Available', `${spec.version} is serving`],
      });
      await client.event(environment, 'RolledOut', `${spec.version} is serving on ${spec.replicas} replicas`);
    }
  };
