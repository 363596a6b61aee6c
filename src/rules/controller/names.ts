// Comparing the names of programs, finalizers and API groups.

/** Words that many unrelated projects use, so that two names which share one are not related. */
const COMMON_WORD =
  /^(api|apps?|clean(up)?|cloud|clusters?|com|controllers?|delet(e|ion)|dev|example|finalizers?|github|invalid|k8s|kube(rnetes)?|manager|net|operators?|org|protect(ion)?|provider|reconciler|resources?|server|services?|system|test|v?\d.*|.{0,2})$/;

/** Domains under which unrelated products each have a subdomain. */
const SHARED_DOMAIN =
  /\.(amazon(aws)?|azure|cattle|com?|coreos|github|gke|google|ibm|(x-)?k8s|kubernetes|microsoft|openshift|oracle|redhat|vmware)\.\w+$/;

function wordsOf(name: string): string[] {
  return name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

export function distinctiveWords(name: string): string[] {
  return wordsOf(name).filter((word) => !COMMON_WORD.test(word));
}

/** Whether `part` is one or more whole words of `name`, in any spelling: `rabbitmq-cluster-operator` contains `RabbitmqCluster`. */
export function containsName(name: string, part: string): boolean {
  const words = wordsOf(name);
  const wanted = wordsOf(part).join('');
  return words.some((_, start) => {
    let joined = '';
    return words.slice(start).some((word) => (joined += word) === wanted);
  });
}

/** Whether two names differ only in common words at their ends, as `velero` and `velero-server` do. */
export function isSameName(a: string, b: string): boolean {
  const [first, second] = [a, b].map((name) => distinctiveWords(name).join(''));
  return first !== '' && first === second && (containsName(a, b) || containsName(b, a));
}

/** The domain in a finalizer's name. Undefined for a name such as `cleanup` or `widget.finalizer`. */
export function domainOf(finalizer: string): string | undefined {
  const labels = (finalizer.split('/')[0] ?? '')
    .toLowerCase()
    .split('.')
    .filter((label) => !/^finalizers?$/.test(label));
  return labels.length > 1 ? labels.join('.') : undefined;
}

/** The label of a domain that names its product: `rook` in `ceph.rook.io`, and `kueue` in `kueue.x-k8s.io`. */
export function productOf(domain: string): string {
  const labels = domain.split('.');
  return labels.at(SHARED_DOMAIN.test(domain) ? -3 : -2) ?? domain;
}

export function isSameProduct(a: string, b: string): boolean {
  const [first, second] = [a, b].map((domain) => wordsOf(productOf(domain)).join(''));
  // One project may use two top-level domains, but `example.com` and `example.org` are two owners.
  const isSameOwner =
    distinctiveWords(productOf(a)).length > 0 || a.split('.').at(-1) === b.split('.').at(-1);
  return a.includes('.') && b.includes('.') && first === second && isSameOwner;
}

/** Whether one of the names contains the product of this domain, unless that is a common word. */
export function mentionsProduct(names: readonly string[], domain: string): boolean {
  const product = productOf(domain);
  return distinctiveWords(product).length > 0 && names.some((name) => containsName(name, product));
}
