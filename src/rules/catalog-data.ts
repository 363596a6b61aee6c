// Well-known finalizers. Workload names are those of a default install, so they are hints and never proof.
import type { CatalogEntry } from './catalog-entry.ts';
import { ADD_ONS } from './catalog/add-ons.ts';
import { CLOUD } from './catalog/cloud.ts';
import { DELIVERY } from './catalog/delivery.ts';
import { KUBERNETES } from './catalog/kubernetes.ts';
import { STORAGE } from './catalog/storage.ts';

export const CATALOG: readonly CatalogEntry[] = [
  ...KUBERNETES,
  ...STORAGE,
  ...DELIVERY,
  ...CLOUD,
  ...ADD_ONS,
];
