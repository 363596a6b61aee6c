import { TooLargeError, type ApiResponse } from './api.ts';
import { itemsOf } from './responses.ts';

/** While the size of a kind's objects is not known. kubectl uses the same. */
const FIRST_PAGE = 500;
const MAX_PAGE = 5000;
const PAGE_BYTES = 4 << 20;
/** A page that turns out larger is dropped, and asked for again with `SMALL_PAGE`. */
const MAX_PAGE_BYTES = 32 << 20;
/** This many of the largest objects that etcd takes by default still fit in `MAX_PAGE_BYTES`. */
const SMALL_PAGE = 16;

/** The server pages by count. This picks the count that makes a page about 4 MB. */
export class PageSizes {
  readonly #byKey = new Map<string, number>();

  /** Reads one page. Lists with the same `key` have objects of about the same size. */
  async read(
    key: string,
    maxObjects: number | undefined,
    request: (limit: number, maxBytes?: number) => Promise<ApiResponse>,
  ): Promise<ApiResponse> {
    const limit = Math.min(this.#byKey.get(key) ?? FIRST_PAGE, maxObjects ?? MAX_PAGE);
    const response = await request(limit, limit > SMALL_PAGE ? MAX_PAGE_BYTES : undefined).catch(
      (error: unknown) => {
        if (error instanceof TooLargeError && limit > SMALL_PAGE) return request(SMALL_PAGE);
        throw error;
      },
    );
    const count = itemsOf(response.body)?.length ?? 0;
    // A limit of 1 is kept for the request that only wants the list's resourceVersion.
    if (count > 1) this.#byKey.set(key, Math.max(2, Math.floor((PAGE_BYTES * count) / response.bytes)));
    return response;
  }
}
