import { expect, test } from 'vitest';
import { linger } from '../lab/cli.ts';
import { KOPF } from '../operators/operators.ts';

test("the proxy's certificate passes the strict checks that Python 3.13 makes by default", async () => {
  const script = `
import base64, os, socket, ssl, yaml
cluster = yaml.safe_load(open(os.environ["KUBECONFIG"]))["clusters"][0]["cluster"]
context = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
context.verify_flags |= ssl.VERIFY_X509_STRICT
host, port = cluster["server"].removeprefix("https://").split(":")
print(context.wrap_socket(socket.create_connection((host, int(port))), server_hostname=host).version())`;
  const { code, stdout } = await linger(['run', '--', KOPF.command()[0], '-c', script]);
  expect([code, stdout]).toEqual([0, 'TLSv1.3\n']);
});
