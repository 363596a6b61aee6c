// Plain client-node informers on the given kinds (plural.group). Prints how many objects are terminating, then a dot for each change.
import { CustomObjectsApi, KubeConfig, makeInformer } from '@kubernetes/client-node';

const config = new KubeConfig();
config.loadFromFile(process.env.KUBECONFIG);
const api = config.makeApiClient(CustomObjectsApi);
const informers = process.argv.slice(2).map((name) => {
  const [plural, group] = [name.slice(0, name.indexOf('.')), name.slice(name.indexOf('.') + 1)];
  const informer = makeInformer(config, `/apis/${group}/v1/${plural}`, () =>
    api.listCustomObjectForAllNamespaces({ group, version: 'v1', resourcePlural: plural }),
  );
  informer.on('error', (error) => console.error(error.message));
  informer.on('update', () => process.stdout.write('.'));
  return informer;
});
await Promise.all(informers.map((informer) => informer.start()));
console.log(
  informers.flatMap((informer) => informer.list()).filter(({ metadata }) => metadata.deletionTimestamp)
    .length,
);
