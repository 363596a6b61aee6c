import { resourceName, type ResourceType } from '../model/objects.ts';
import { ApiError, resourcePath } from './api.ts';
import { ACCEPT_TABLE, acceptMetadata, isSecretPath } from './responses.ts';

/** When this many kinds were refused, it is the doing of a proxy in front of all of them. */
const REFUSED_BY_PROXY = 3;

/**
 * Asks for metadata only, where that works. A proxy that filters objects, as Teleport does for a limited role,
 * refuses it. Full objects are read then, and Secrets as a Table, which has no data either.
 */
export class MetadataReads {
  readonly #refused = new Set<string>();

  /** Such a proxy ends a watch without saying why, so watches go by what the lists have shown. */
  accept(type: ResourceType, shape: 'object' | 'list'): string {
    return this.#isRefused(type) ? fallback(type) : acceptMetadata(shape);
  }

  async read<Result>(
    type: ResourceType,
    shape: 'object' | 'list',
    request: (accept: string) => Promise<Result>,
  ): Promise<Result> {
    if (this.#isRefused(type)) return request(fallback(type));
    try {
      return await request(acceptMetadata(shape));
    } catch (error) {
      if (!mayBeRefusal(error)) throw error;
      const result = await request(fallback(type));
      this.#refused.add(resourceName(type));
      return result;
    }
  }

  #isRefused(type: ResourceType): boolean {
    return this.#refused.size >= REFUSED_BY_PROXY || this.#refused.has(resourceName(type));
  }
}

function fallback(type: ResourceType): string {
  return isSecretPath(resourcePath(type)) ? ACCEPT_TABLE : 'application/json';
}

function mayBeRefusal(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    ([400, 406, 415].includes(error.status) || error.message.includes('PartialObjectMetadata'))
  );
}
