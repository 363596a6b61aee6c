// A clue connects a program to a finalizer, or counts against it. No clue depends on whether the program runs.
import type { Evidence } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Access, Grant, Rbac, ServiceAccount } from '../../model/rbac.ts';
import type { ControllerQuery } from './query.ts';

export interface SearchContext extends ControllerQuery {
  rbac: Rbac;
  /** Roles that name the kind and allow writing it, but that nothing binds. */
  unbound: KubeObject[];
  leases: KubeObject[];
  /** Leases that are named for this controller, but that no workload holds. */
  unclaimedLeases: KubeObject[];
  crd: KubeObject | undefined;
}

/** What could be the controller: a workload, or a ServiceAccount whose workload is gone. */
export interface Program {
  workload: KubeObject | undefined;
  account: ServiceAccount;
  name: string;
  /** Its other names: those of its containers, images and binaries, and its name label. Its siblings may share them. */
  aliases: string[];
  /** All text that may say which product it belongs to. */
  description: string[];
  /** All of its roles, with what each allows for the kind. */
  grants: (Grant & Access)[];
  /** Those that apply to the object. */
  grantsHere: (Grant & Access)[];
  leases: KubeObject[];
}

export interface Clue extends Evidence {
  /** Ranks the candidates. Negative for a clue that counts against the program. */
  weight: number;
  /** Set for a clue that is evidence by itself. Clues from different sources are independent. */
  source?: 'role' | 'field manager' | 'domain' | 'catalog' | 'install' | 'lease' | 'log';
  /** It identifies this one program by its name, which outweighs each doubt that is not `firm`. */
  identifies?: boolean;
  /** With a doubt, the program is at most a `possible` controller. */
  doubt?: 'weak' | 'firm';
}

/** A weight that no other clues make up for. */
export const RULED_OUT = -20;
