// The least that finding every terminating object can cost: discovery, then metadata-only lists from the server's cache.
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { json } from 'node:stream/consumers';

const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
const session = connect(server, { ca: Buffer.from(ca, 'base64'), settings: { initialWindowSize: 1 << 20 } });
session.once('connect', () => session.setLocalWindowSize(1 << 24));
const get = (path, as) =>
  json(
    session.request({
      ':path': path,
      authorization: `Bearer ${users[0].user.token}`,
      accept: `application/json;${as}`,
    }),
  );

const documents = await Promise.all(
  ['/api', '/apis'].map((path) => get(path, 'g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList')),
);
const paths = documents
  .flatMap(({ items }) => items)
  .flatMap(({ metadata: { name }, versions: [{ version, resources }] }) =>
    resources
      .filter(({ verbs }) => verbs.includes('watch'))
      .map(({ resource }) => `${name ? `/apis/${name}` : '/api'}/${version}/${resource}`),
  );
let terminating = 0;
async function work() {
  for (let path; (path = paths.pop());) {
    const { items } = await get(
      `${path}?resourceVersion=0`,
      'g=meta.k8s.io;v=v1;as=PartialObjectMetadataList',
    );
    terminating += (items ?? []).filter(({ metadata }) => metadata.deletionTimestamp).length;
  }
}
await Promise.all(Array.from({ length: 8 }, work));
console.log(terminating);
session.close();
