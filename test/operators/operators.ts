// The real operators: what each manages, and how to start what `npm run test:operators` has built.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const BUILD = join(import.meta.dirname, '../../.lab/operators');

export interface Operator {
  /** Its source, with its CRD and roles in `config/`. */
  folder: string;
  /** The name of its Deployment, ServiceAccount and roles. */
  name: string;
  namespace: string;
  finalizer: string;
  spec: object;
  /** A merge patch that changes the spec. */
  edit: object;
  command(): string[];
}

export const GO: Operator = {
  folder: 'controller-runtime',
  name: 'database-operator',
  namespace: 'database-system',
  finalizer: 'db.example.com/cleanup',
  spec: { preload: false },
  edit: { spec: { preload: true } },
  command: () => [join(BUILD, 'manager')],
};

export const KOPF: Operator = {
  folder: 'kopf',
  name: 'dns-operator',
  namespace: 'dns-system',
  finalizer: 'kopf.zalando.org/KopfFinalizerMarker',
  spec: { ttl: 60 },
  edit: { spec: { ttl: 300 } },
  command: () => [join(BUILD, 'venv/bin/python'), join(import.meta.dirname, 'kopf/dns_operator.py')],
};

export const JAVA: Operator = {
  folder: 'java-operator-sdk',
  name: 'topic-operator',
  namespace: 'topic-system',
  finalizer: 'topics.mq.example.net/finalizer',
  spec: { partitions: 1 },
  edit: { spec: { partitions: 3 } },
  command() {
    const classPath = [join(BUILD, 'java/classes'), readFileSync(join(BUILD, 'java/classpath.txt'), 'utf8')];
    // The two -XX flags make a short run start sooner.
    const flags = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', classPath.join(delimiter)];
    return ['java', ...flags, 'net.example.mq.Main'];
  },
};

export const OPERATORS = [GO, KOPF, JAVA];
