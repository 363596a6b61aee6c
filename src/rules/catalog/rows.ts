// The short form in which the catalog is written: one owner, then its finalizers.
import type { CatalogEntry, ControllerHints } from '../catalog-entry.ts';

type Owner = Pick<CatalogEntry, 'owner' | 'controller' | 'restartDeletes'>;
type Row = Omit<CatalogEntry, 'name' | 'owner' | 'controller'> & { names: string[]; source: string };

export function entriesOf(owner: Owner, ...rows: Row[]): CatalogEntry[] {
  return rows.flatMap(({ names, ...row }) => names.map((name) => ({ name, ...owner, ...row })));
}

export const builtIn = (owner: string): Owner => ({ owner, controller: { builtIn: true } });
export const workload = (owner: string, workloads: string[], hints?: ControllerHints): Owner => ({
  owner,
  controller: { workloads, ...hints },
});
export const restartDeletes = (owner: Owner): Owner => ({ ...owner, restartDeletes: true });
