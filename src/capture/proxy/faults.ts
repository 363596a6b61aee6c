import { LRUCache } from 'lru-cache';
import { itemsNotIn } from '../../model/change.ts';
import { listAt, parseJson, textAt } from '../../model/json.ts';
import { resourceName } from '../../model/objects.ts';
import { FAULTS, INJECTED, type Fault, type InjectedFault } from '../../model/run.ts';
import { statusAnswer, type Answer } from './answers.ts';
import type { ClientRequest, WriteTarget } from './write-request.ts';

type Send = (request: ClientRequest) => Promise<Answer>;

const AS_METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const MAX_REMEMBERED = 100_000;

/** Gives a fault to three writes of each object: the first that adds a finalizer, that removes one, and to its status. */
export class Faults {
  injected = 0;
  private readonly faults: Fault[];
  private readonly send: Send;
  /** How many of the faults each kind of write to each UID has had. */
  private readonly used = new LRUCache<string, number>({ max: MAX_REMEMBERED });

  /** With both faults, a write gets the conflict, and its retry loses the reply. */
  constructor(faults: readonly Fault[], send: Send) {
    this.faults = FAULTS.filter((fault) => faults.includes(fault));
    this.send = send;
  }

  /** Sends a write, or answers it with a conflict. With the fault `lost-reply`, the client must not get the answer. */
  async write(
    request: ClientRequest,
    target: WriteTarget,
  ): Promise<{ answer: Answer; fault?: InjectedFault }> {
    const { uid = '', fault } = (await this.choose(request, target)) ?? {};
    const answer = fault?.fault === 'conflict' ? conflictAnswer(request, target) : await this.send(request);
    // Another write may have come since the dry run.
    if (!fault || (fault.fault === 'lost-reply' && answer.status >= 300)) return { answer };
    this.used.set(`${uid} ${fault.change}`, this.faults.indexOf(fault.fault) + 1);
    this.injected++;
    return { answer, fault };
  }

  private async choose(
    request: ClientRequest,
    target: WriteTarget,
  ): Promise<{ uid: string; fault: InjectedFault } | undefined> {
    if (this.faults.length === 0 || !isCandidate(request, target)) return undefined;
    const { method, path, headers } = request;
    const objectPath = path.replace(target.subresource ? /\/status\/?(\?.*)?$/s : /\?.*/s, '');
    const current = await this.metadata({ method: 'GET', path: objectPath, headers: {}, body: undefined });
    const next = (change: InjectedFault['change']): Fault | undefined =>
      this.faults[this.used.get(`${current?.uid ?? ''} ${change}`) ?? 0];
    const isStatus = target.subresource === 'status';
    if (!current || !(isStatus ? next('status') : (next('finalizer-added') ?? next('finalizer-removed'))))
      return undefined;

    // A dry run tells what any kind of patch would do. It also spares a write that fails by itself.
    const dryRun = `${path}${path.includes('?') ? '&' : '?'}dryRun=All`;
    const result = await this.metadata({ method, path: dryRun, headers, body: request.body });
    if (!result) return undefined;
    const removed = itemsNotIn(current.finalizers, result.finalizers);
    const finalizers = removed.length > 0 ? removed : itemsNotIn(result.finalizers, current.finalizers);
    const change = isStatus ? 'status' : removed.length > 0 ? 'finalizer-removed' : 'finalizer-added';
    const fault = isStatus || finalizers.length > 0 ? next(change) : undefined;
    return fault && { uid: current.uid, fault: { fault, change, finalizers } };
  }

  private async metadata(request: ClientRequest): Promise<{ uid: string; finalizers: string[] } | undefined> {
    const { status, body } = await this.send({
      ...request,
      headers: { ...request.headers, accept: AS_METADATA },
    });
    if (status >= 300) return undefined;
    const object = parseJson(body.toString());
    const finalizers = listAt(object, 'metadata', 'finalizers').map(String);
    return { uid: textAt(object, 'metadata', 'uid') ?? '', finalizers };
  }
}

/** A Makefile or a test script runs kubectl and Helm too, and they are not what is being tested. */
function isCandidate({ method, path, headers }: ClientRequest, { subresource }: WriteTarget): boolean {
  return (
    (method === 'PUT' || method === 'PATCH') &&
    (subresource === '' || subresource === 'status') &&
    !/[?&]dryRun=/.test(path) &&
    !/^(kubectl|oc|helm)\b[^/]*\/v?\d/i.test(headers['user-agent'] ?? '')
  );
}

/** The server's own wording, which some clients match. */
function conflictAnswer({ headers }: ClientRequest, { resource, name }: WriteTarget): Answer {
  // No patch that kopf sends can get a 409. After one, kopf drops the write and waits for the object to change.
  if (headers['user-agent']?.startsWith('kopf/'))
    return statusAnswer(500, 'InternalError', `Internal error occurred: try again (${INJECTED})`);
  const message = `Operation cannot be fulfilled on ${resourceName(resource)} "${name}": the object has been modified; please apply your changes to the latest version and try again (${INJECTED})`;
  return statusAnswer(409, 'Conflict', message, { name, group: resource.group, kind: resource.plural });
}
