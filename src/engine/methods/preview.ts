import type { PreviewApi } from '../../protocol/preview.ts';
import { liveState } from '../../views/live-state.ts';
import { destinationOf } from '../../writes/destination.ts';
import { dryApply } from '../../writes/preview/dry-apply.ts';
import type { Host } from '../host.ts';

export function previewMethods(host: Host): PreviewApi {
  return {
    liveState: async (named) => liveState(host.get(named.source), named),
    previewApply: async ({ source, manifest }, signal) =>
      dryApply(destinationOf(host.get(source)), manifest, signal),
  };
}
