import { problemOf } from '../../model/errors.ts';
import { holdsStoredObjects } from '../../model/mirrors.ts';
import { apiVersionOf, groupOf, kindKey } from '../../model/objects.ts';
import type { SchemasApi } from '../../protocol/schemas.ts';
import type { Host } from '../host.ts';

export function schemaMethods(host: Host): SchemasApi {
  return {
    async clusterSchema({ source, apiVersion, kind }) {
      const { cluster } = host.get(source).source;
      // A kind that is half typed should cost the cluster no request.
      if (!cluster?.types.some((type) => kindKey(type) === kindKey({ apiVersion, kind }))) return null;
      const group = groupOf(apiVersion);
      try {
        const schema = await cluster.schema({ group, version: apiVersion.slice(group.length + 1), kind });
        return schema ? JSON.stringify(schema) : null;
      } catch (error) {
        if (problemOf(error) === 'not-found') return null;
        throw error;
      }
    },

    async clusterTypes({ source }) {
      return (host.get(source).source.cluster?.allVersions ?? [])
        .filter((type) => holdsStoredObjects(type) && type.verbs.includes('create'))
        .map((type) => ({ apiVersion: apiVersionOf(type), kind: type.kind }));
    },
  };
}
