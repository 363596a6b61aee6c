// The WebComponent controller as a local process, for one object. It uses the cluster that KUBECONFIG names.
import { endpointIn } from '../../run/endpoint.ts';
import { apiOf } from '../api.ts';
import { clientOf } from './client.ts';
import { reconcileWebComponent } from './reconcilers.ts';

const api = apiOf(endpointIn(process.env.KUBECONFIG));
const client = clientOf(api, 'sample-operator');
const banner = {
  apiVersion: 'web.example.com/v1',
  kind: 'WebComponent',
  metadata: { name: 'banner', namespace: 'default' },
  spec: { moduleUri: 'https://example.com/banner.js', preload: false },
};

function log(level: string, msg: string, error?: string): void {
  console.log(JSON.stringify({ level, msg, controllerKind: banner.kind, ...banner.metadata, error }));
}

/** Requeues after an error, as a controller does. */
async function reconcile(requeuesLeft = 5): Promise<void> {
  const object = await api.find(banner);
  if (!object) return;
  log('info', 'Reconciling');
  await reconcileWebComponent(object, client).catch((error) => {
    if (requeuesLeft === 0) throw error;
    log('error', 'Reconciler error', error.message);
    return reconcile(requeuesLeft - 1);
  });
}

// A run that was interrupted leaves it behind.
if (!(await api.find(banner))) await api.create(banner, { manager: 'kubectl-create' });
await reconcile();
await api.delete(banner, { manager: 'kubectl' });
await reconcile();
