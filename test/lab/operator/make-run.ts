// The WebComponent controller as a local process, for one object. It uses the cluster that KUBECONFIG names.
import { endpointIn } from '../../run/endpoint.ts';
import { apiOf } from '../api.ts';
import { clientOf } from './client.ts';
import { reconcileWebComponent } from './reconcilers.ts';

const api = apiOf(endpointIn(process.env.KUBECONFIG));
const client = clientOf(api, 'sample-operator');
const banner = await api.create(
  {
    apiVersion: 'web.example.com/v1',
    kind: 'WebComponent',
    metadata: { name: 'banner', namespace: 'default' },
    spec: { moduleUri: 'https://example.com/banner.js', preload: false },
  },
  { manager: 'kubectl-create' },
);

async function reconcile(): Promise<void> {
  const { name, namespace } = banner.metadata;
  const fields = { controllerKind: banner.kind, namespace, name };
  console.log(JSON.stringify({ level: 'info', msg: 'Reconciling', ...fields }));
  await reconcileWebComponent(await api.get(banner), client);
}

await reconcile();
await api.delete(banner, { manager: 'kubectl' });
await reconcile();
