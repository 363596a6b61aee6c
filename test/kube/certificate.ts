import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

const hex = (text: string) => Buffer.from(text, 'hex');
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.of(tag, ...length), body]);
}

/** A self-signed certificate for `name` and 127.0.0.1, made here so that no key is committed and no tool is needed. */
export function certificate(name: string): { cert: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ecdsaWithSha256 = hex('300a06082a8648ce3d040302');
  const subject = sequence(der(0x31, sequence(hex('0603550403'), der(0x0c, Buffer.from(name)))));
  const validity = sequence(
    der(0x17, Buffer.from('200101000000Z')),
    der(0x18, Buffer.from('21200101000000Z')),
  );
  const altNames = sequence(
    hex('0603551d11'),
    der(4, sequence(der(0x82, Buffer.from(name)), hex('87047f000001'))),
  );
  const versionAndSerial = hex('a003020102020101');
  const keyInfo = publicKey.export({ type: 'spki', format: 'der' });
  const body = sequence(
    versionAndSerial,
    ecdsaWithSha256,
    subject,
    validity,
    subject,
    keyInfo,
    der(0xa3, sequence(altNames)),
  );
  const signed = sequence(body, ecdsaWithSha256, der(3, hex('00'), sign('sha256', body, privateKey)));
  return {
    cert: new X509Certificate(signed).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
