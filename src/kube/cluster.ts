import { LingerError, problemOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { holdsStoredObjects } from '../model/mirrors.ts';
import {
  apiVersionOf,
  groupOf,
  isCustomGroup,
  kindKey,
  resourceName,
  type ResourceType,
  type TypeName,
} from '../model/objects.ts';
import { schemasOfCrd, type KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import { failedReads, skippedAsExcluded, type Skipped } from '../model/skipped.ts';
import type { KubeClient } from './api.ts';
import { connect, type ConnectOptions } from './client.ts';
import { discover, resolveType, typeOf } from './discovery.ts';
import { flagValuesFor } from './kubeconfig.ts';
import { readSchemas } from './openapi.ts';

export type ClusterOptions = ConnectOptions;

export class ClusterReplacedError extends LingerError {
  constructor(context: string) {
    super(
      'refused',
      `The context ${context} now leads to another cluster than before. Connect again to open that one.`,
    );
  }
}

/** A connection to one cluster, and the kinds that the cluster serves. */
export class Cluster {
  readonly client: KubeClient;
  /** Tells a rebuilt cluster from the one that had its name and address before. Safe as a file name. */
  readonly id: string;
  /** For a command's `--kubeconfig`. Undefined for `KUBECONFIG` and the default file. */
  readonly kubeconfig: string | undefined;
  /** For a command's `--context`. Undefined for a Pod's service account, which has no context in kubectl. */
  readonly kubectlContext: string | undefined;
  /** The `--as` and `--as-group` that the user gave. Without them, a command would run with other rights. */
  readonly impersonationFlags: string[];
  types: ResourceType[] = [];
  /** `types` has the preferred version of each kind. This has every served one. */
  allVersions: ResourceType[] = [];
  /** API groups that discovery could not read. */
  undiscovered: Skipped[] = [];
  private readonly schemas = new Map<string, Promise<KindSchema[]>>();
  private mayReadCrds = true;

  private constructor(client: KubeClient, id: string, { kubeconfig, as, asGroup = [] }: ClusterOptions) {
    ({ kubeconfig: this.kubeconfig, context: this.kubectlContext } = flagValuesFor(
      kubeconfig,
      client.context,
    ));
    this.impersonationFlags = [
      ...(as ? [`--as=${as}`] : []),
      ...asGroup.map((group) => `--as-group=${group}`),
    ];
    this.client = client;
    this.id = id;
  }

  static async open(options: ClusterOptions, signal?: AbortSignal): Promise<Cluster> {
    const client = connect(options);
    try {
      const [id, { failed, ...served }] = await Promise.all([
        identify(client, signal),
        discover(client, signal),
      ]);
      return Object.assign(new Cluster(client, id, options), served, { undiscovered: failed });
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  /** The flags that make a kubectl or linger command reach this cluster as the same user, from any folder. */
  get contextFlags(): string[] {
    const { kubectlContext: context, kubeconfig } = this;
    return [
      ...(context ? ['--context', context] : []),
      ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []),
      ...this.impersonationFlags,
    ];
  }

  /** Why discovery could not read the API group of a `kindKey`, if it could not. */
  discoveryFailureOf(kind: string): Skipped | undefined {
    const group = kind.replace(/^\w+\.?/, '');
    return this.undiscovered.find(({ what }) => group !== '' && what.includes(group));
  }

  async rediscover(signal?: AbortSignal): Promise<void> {
    ({
      types: this.types,
      allVersions: this.allVersions,
      failed: this.undiscovered,
    } = await discover(this.client, signal));
  }

  /** False if the user could not read `kube-system`. A rebuilt cluster with the same address and CA then looks the same. */
  get hasUid(): boolean {
    return this.id !== this.client.fingerprint;
  }

  /** Throws if another cluster answers at this address now, or if that cannot be checked. */
  async assertSame(signal?: AbortSignal): Promise<void> {
    const id = await identify(this.client, signal);
    if (id === this.id || !this.hasUid) return;
    if (id !== this.client.fingerprint) throw new ClusterReplacedError(this.client.context);
    throw new LingerError(
      'forbidden',
      `The namespace kube-system can no longer be read, so Linger cannot tell whether the context ${this.client.context} still leads to the same cluster. Check your rights, or connect again.`,
    );
  }

  /** A kind by any name that kubectl takes. */
  resolve(name: string): ResourceType {
    let type: ResourceType;
    try {
      type = resolveType(this.types, name);
    } catch (error) {
      const [failure] = failedReads(this.undiscovered);
      if (!failure) throw error;
      throw new LingerError(
        'api',
        `No resource type "${name}" was found, but the API ${failure.what} could not be read. ${failure.reason} See: kubectl get apiservices`,
      );
    }
    const named = { apiVersion: apiVersionOf(type), kind: type.kind };
    if (!this.typeAt(named)) throw new LingerError('bad-input', this.whyNotServed(named));
    return type;
  }

  /** The kind at that version, if it is served or its discovery failed. For any other, the server says only "404 page not found". */
  typeAt(named: TypeName): ResourceType | undefined {
    const { apiVersion } = named;
    const versions = this.versionsOf(named);
    const failed = this.undiscovered.some(({ what }) => what === apiVersion) ? versions[0] : undefined;
    return (
      versions.find((type) => apiVersionOf(type) === apiVersion) ??
      (failed && { ...failed, version: apiVersion.replace(/.*\//, '') })
    );
  }

  whyNotServed(named: TypeName): string {
    const served = this.versionsOf(named).map(apiVersionOf);
    const next =
      served.length > 0 ? `Use ${served.join(' or ')}.` : 'Check that its CRD or API service is there.';
    return `Context "${this.client.context}" does not serve ${named.kind} in ${named.apiVersion}. ${next}`;
  }

  /** The kinds whose stored objects can be listed, without those that the user excludes. */
  listable(settings: Pick<Settings, 'excludedKinds'>): ResourceType[] {
    return this.types.filter((type) => holdsStoredObjects(type) && !isExcludedKind(type, settings));
  }

  /** The kinds that the user excludes, and that a namespace (or, with none, the cluster) can hold. */
  excluded(settings: Pick<Settings, 'excludedKinds'>, namespace: string): Skipped[] {
    return this.types
      .filter((type) => holdsStoredObjects(type) && isExcludedKind(type, settings))
      .filter((type) => type.namespaced || !namespace)
      .map((type) => skippedAsExcluded(resourceName(type)));
  }

  /**
   * Reads the schema from the CRD, which is always current. If that is forbidden, it uses OpenAPI, which needs no rights.
   * Reads are shared and cached, except those that fail or find nothing.
   */
  async schema(type: Pick<ResourceType, 'group' | 'version' | 'kind'>): Promise<KindSchema | undefined> {
    const apiVersion = apiVersionOf(type);
    const pick = async (key: string, read: () => Promise<KindSchema[]>): Promise<KindSchema | undefined> => {
      const reading = this.schemas.get(key) ?? read();
      this.schemas.set(key, reading);
      let found: KindSchema | undefined;
      try {
        found = (await reading).find(
          (schema) => schema.kind === type.kind && schema.apiVersion === apiVersion,
        );
        return found;
      } finally {
        if (!found) this.schemas.delete(key);
      }
    };
    const served = typeOf(this.types, { apiVersion, kind: type.kind });
    const fromCrd =
      served && isCustomGroup(type.group) && this.mayReadCrds
        ? await pick(`${type.group}/${served.plural}`, () => this.readCrd(served))
        : undefined;
    return fromCrd ?? pick(apiVersion, () => readSchemas(this.client, apiVersion));
  }

  /** Forgets the schemas of a group, or only those read from one of its CRDs. */
  forgetSchemas(group: string, plural?: string): void {
    if (plural !== undefined) return void this.schemas.delete(`${group}/${plural}`);
    for (const apiVersion of this.schemas.keys())
      if (apiVersion.startsWith(`${group}/`)) this.schemas.delete(apiVersion);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private versionsOf({ apiVersion, kind }: TypeName): ResourceType[] {
    return this.allVersions.filter((type) => type.kind === kind && type.group === groupOf(apiVersion));
  }

  private async readCrd(type: ResourceType): Promise<KindSchema[]> {
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${encodeURIComponent(resourceName(type))}`;
    try {
      return schemasOfCrd((await this.client.request({ path })).body);
    } catch (error) {
      if (problemOf(error) === 'forbidden') this.mayReadCrds = false;
      else if (problemOf(error) !== 'not-found') throw error;
      return [];
    }
  }
}

/** Every name by which a user can exclude a kind, in lower case. */
export function namesOfKind(type: ResourceType): string[] {
  return [type.plural, type.singular, type.kind, kindKey(type), resourceName(type), ...type.shortNames].map(
    (name) => name.toLowerCase(),
  );
}

export function isExcludedKind(
  type: ResourceType,
  { excludedKinds }: Pick<Settings, 'excludedKinds'>,
): boolean {
  return excludedKinds.some((name) => namesOfKind(type).includes(name.toLowerCase()));
}

/** The UID of `kube-system` lasts as long as the cluster. For a user who may not read it, a hash of the server's address and CA is used. */
async function identify(client: KubeClient, signal?: AbortSignal): Promise<string> {
  try {
    const { body } = await client.request({ path: '/api/v1/namespaces/kube-system', signal });
    const uid = textAt(body, 'metadata', 'uid') ?? '';
    return /^[\w-]{1,64}$/.test(uid) ? uid : client.fingerprint;
  } catch (error) {
    if (problemOf(error) === 'forbidden' || problemOf(error) === 'not-found') return client.fingerprint;
    throw error;
  }
}
