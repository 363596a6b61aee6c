import { createHash } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { LingerError } from '../model/errors.ts';
import { flag, readDataOrFile, type SelectedContext } from './kubeconfig.ts';

/** A cluster's address, and how its certificate is verified. */
export interface Endpoint {
  /** The address with any path prefix, without a trailing slash. */
  server: string;
  url: URL;
  ca: Buffer | undefined;
  insecure: boolean;
  serverName: string;
  proxy: URL | undefined;
  compress: boolean;
  loopback: boolean;
  fingerprint: string;
}

export function endpointOf(cluster: SelectedContext['cluster']): Endpoint {
  const url = parseAddress(cluster.server, 'server address', ['http', 'https']);
  const server = url.origin + url.pathname.replace(/\/+$/, '');
  const ca = url.protocol === 'https:' ? readDataOrFile(cluster, cluster.caData, cluster.caFile) : undefined;
  const insecure = cluster.skipTLSVerify;
  if (ca && insecure) {
    throw new LingerError(
      'bad-kubeconfig',
      `The cluster at ${server} has both a certificate authority and insecure-skip-tls-verify. Remove one from the kubeconfig.`,
    );
  }
  const proxy = cluster.proxyUrl ?? proxyFromEnvironment(url, process.env);
  return {
    server,
    url,
    ca,
    insecure,
    serverName: cluster.tlsServerName ?? hostOf(url),
    proxy: proxy ? parseAddress(proxy, 'proxy address', ['http', 'https', 'socks5', 'socks5h']) : undefined,
    compress: !flag(cluster, 'disable-compression'),
    loopback: isLoopback(hostOf(url)),
    fingerprint: createHash('sha256')
      .update(`${server}\n${ca?.toString().replace(/\s/g, '') ?? ''}`)
      .digest('hex')
      .slice(0, 32),
  };
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || ({ 'http:': 80, 'https:': 443 }[url.protocol] ?? 1080));
}

function parseAddress(text: string, what: string, schemes: string[]): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw new LingerError(
    'bad-kubeconfig',
    `The ${what} "${text.replace(/(?<=^|\/\/)(?!\w+:\/\/).*@/s, '')}" is not a URL with one of the schemes ${schemes.join(', ')}. Correct it.`,
  );
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || inNetwork(host, '127.0.0.0/8') || inNetwork(host, '::1/128');
}

/** Follows Go's rules, as kubectl does. Node's libraries lack address ranges, and would send loopback to the proxy. */
export function proxyFromEnvironment(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => env[name.toUpperCase()] || env[name] || undefined;
  const host = hostOf(url);
  const exempt = (variable('no_proxy') ?? '').split(',').some((text) => {
    const rule = text.trim().toLowerCase();
    if (rule === '*' || rule.includes('/')) return rule === '*' || inNetwork(host, rule);
    const [, name = rule, port] = isIP(rule) ? [] : (/^\[?(.*?)\]?:(\d+)$/.exec(rule) ?? []);
    if (!name || (port && Number(port) !== portOf(url))) return false;
    if (isIP(host)) return inNetwork(host, `${name}/${isIP(name) === 4 ? 32 : 128}`);
    return /^\*?\./.test(name) ? host.endsWith(name.replace('*', '')) : `.${host}`.endsWith(`.${name}`);
  });
  return exempt || isLoopback(host) ? undefined : variable(`${url.protocol.slice(0, -1)}_proxy`);
}

function inNetwork(host: string, cidr: string): boolean {
  const [address = '', bits = ''] = cidr.split('/');
  const version = isIP(host);
  if (!version || version !== isIP(address) || !/^\d+$/.test(bits)) return false;
  if (Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const network = new BlockList();
  network.addSubnet(address, Number(bits), family);
  return network.check(host, family);
}
