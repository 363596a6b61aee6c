import { listAt, textAt } from '../../model/json.ts';
import { refOf, type KubeObject } from '../../model/objects.ts';
import { appliesIn, grantsTo, type ServiceAccount } from '../../model/rbac.ts';
import type { Program, SearchContext } from './clue.ts';
import { isHeldBy } from './leases.ts';
import { accessFor } from './query.ts';
import { runsAs, templateOf } from './workloads.ts';

const PRODUCT_LABELS = ['app', 'k8s-app', 'app.kubernetes.io/part-of', 'app.kubernetes.io/component'];

export function programOfAccount(account: ServiceAccount, search: SearchContext): Program {
  const grants = grantsTo(search.rbac, account).map((grant) => ({
    ...grant,
    ...accessFor(grant.role, search),
  }));
  return {
    workload: undefined,
    account,
    name: account.name,
    aliases: [],
    description: [account.name],
    grants,
    grantsHere: grants.filter((grant) => appliesIn(grant, search.namespace)),
    leases: [],
  };
}

export function programOfWorkload(workload: KubeObject, search: SearchContext): Program {
  const { name, labels = {} } = workload.metadata;
  const account = runsAs(workload);
  const containers = listAt(templateOf(workload), 'spec', 'containers');
  const images = containers.map((container) => imagePath(textAt(container, 'image') ?? ''));
  const binaries = containers.map((container) => textAt(container, 'command', 0) ?? '');
  const leases = search.leases.filter((lease) => isHeldBy(lease, refOf(workload)));
  const aliases = [
    ...containers.map((container) => textAt(container, 'name')),
    ...[...images, ...binaries].map((path) => path.split('/').at(-1)),
    labels['app.kubernetes.io/name'],
    ...leases.flatMap(({ metadata }) => metadata.managedFields ?? []).map(({ manager }) => manager),
  ].flatMap((alias) => alias || []);
  return {
    ...programOfAccount(account, search),
    workload,
    name,
    aliases,
    description: [
      name,
      account.name,
      ...aliases,
      ...images,
      ...PRODUCT_LABELS.flatMap((key) => labels[key] ?? []),
    ],
    leases,
  };
}

/** Without the registry, which hosts many products, and without the tag. */
function imagePath(image: string): string {
  return image.replace(/^[^/]*[.:][^/]*\//, '').replace(/[:@].*/, '');
}
