// The program that envtest starts in place of kube-apiserver, and the audit policy that it adds.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const LOOPBACK_USER = 'system:apiserver';
/** In the environment of each API server that the wrapper starts. */
export const WRAPPED = 'LINGER_WRAPPED=1';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];
const CREDENTIALS = ['serviceaccounts/token', 'pods/exec', 'pods/attach', 'pods/portforward', '*/proxy'];

/** The first rule that fits a request decides. */
const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [
    // The API server itself ends the deletion of a CRD.
    { level: 'RequestResponse', verbs: WRITES, resources: [{ group: 'apiextensions.k8s.io' }] },
    { level: 'None', users: [LOOPBACK_USER] },
    {
      level: 'None',
      resources: [
        { group: '', resources: CREDENTIALS },
        { group: 'authentication.k8s.io' },
        { group: 'authorization.k8s.io' },
      ],
    },
    { level: 'Metadata', verbs: WRITES, resources: [{ group: '', resources: ['secrets'] }] },
    { level: 'RequestResponse', verbs: WRITES },
  ],
};

/**
 * A shell script needs no Node.js, and `exec` leaves envtest with the real process to signal and wait for.
 * The search follows `BinPathFinder` in controller-runtime. envtest first calls it with `--help`, and drops what it
 * prints, so `report` tells Linger in a file: fields that end with NUL, which servers.ts reads.
 */
const SCRIPT = String.raw`#!/bin/sh
here=$(dirname -- "$0")
export ${WRAPPED}

report() {
  printf '%s\0' "$1" "$2" "$3" "$$" "$PPID" "$(pwd -P)" >"$here/$$.part" && mv -f -- "$here/$$.part" "$here/$$.report"
}

fail() {
  report "$1" "$2"
  echo "linger: cannot find the kube-apiserver of this suite. Set KUBEBUILDER_ASSETS to its folder." >&2
  exit 1
}

# The command lines of the processes that the test binary has started.
siblings() {
  if [ -r "/proc/$PPID/status" ]; then
    for file in $(grep -ls "^PPid:[[:space:]]*$PPID\$" /proc/[0-9]*/status); do
      tr '\0' ' ' <"$(dirname "$file")/cmdline" && echo
    done
  else
    ps -A -ww -o ppid= -o args= | sed -n "s/^ *$PPID  *//p"
  fi 2>/dev/null
}

value() { printf '%s\n' "$1" | sed 's/^[^=]*=//'; }

log= policy= format=json audited= help= etcd=--listen-client-urls=
for arg; do
  case $arg in
    --help | -h | --version) help=1 ;;
    --etcd-servers=*) etcd="--listen-client-urls=$(value "$arg") " ;;
    --audit-log-path=*) audited=1 log=$(value "$arg") ;;
    --audit-policy-file=*) audited=1 policy=1 ;;
    --audit-log-format=*) format=$(value "$arg") ;;
    --audit-log-path | --audit-policy-file | --audit-webhook-config-file*) audited=1 ;;
  esac
done

binary=$(cat -- "$here/binary")
if [ -n "$binary" ]; then
  :
elif [ -n "$KUBEBUILDER_ASSETS" ]; then
  binary=$KUBEBUILDER_ASSETS/kube-apiserver
elif printenv KUBEBUILDER_ASSETS >/dev/null; then
  binary=kube-apiserver
elif [ -z "$TEST_ASSET_ETCD" ]; then
  # Only Go code names the folder, and envtest has just started etcd from it.
  binary=$(siblings | LC_ALL=C grep -F -e "$etcd" | LC_ALL=C sed -n 's/etcd --.*/kube-apiserver/p' | tail -n 1)
fi
[ -n "$binary" ] || fail unknown-binary
program=$(command -v -- "$binary") && [ -f "$program" ] && [ -x "$program" ] || fail missing-binary "$binary"
[ -z "$help" ] || exec "$program" "$@"

# An API server has one audit policy and one log file, so those of the suite are left as they are.
if [ "$(head -c 2 <"$program")" = '#!' ] && grep -q -e --audit- <"$program"; then
  report auditing-script "$binary"
elif [ -z "$audited" ]; then
  folder=$(mktemp -d "$here/log.XXXXXX") && report private-log "$folder/audit.log" &&
    set -- --audit-log-maxsize=64 "$@" --audit-log-maxbackup=0 --audit-log-compress=false --audit-log-format=json \
      "--audit-policy-file=$here/policy.json" "--audit-log-path=$folder/audit.log"
elif [ -n "$policy" ] && [ -n "$log" ] && [ "$log" != - ] && [ "$format" = json ] && { [ -f "$log" ] || [ ! -e "$log" ]; }; then
  report own-log "$log" "$([ ! -e "$log" ] || wc -c <"$log")"
else
  report other-audit
fi
exec "$program" "$@"
`;

/** Returns the path of the wrapper. `binary` is the user's own TEST_ASSET_KUBE_APISERVER, if any. */
export function writeWrapper(folder: string, binary: string): string {
  // envtest names the process by this file in its errors.
  const wrapper = join(folder, 'kube-apiserver');
  writeFileSync(join(folder, 'binary'), binary, { mode: 0o600 });
  writeFileSync(join(folder, 'policy.json'), JSON.stringify(POLICY), { mode: 0o600 });
  writeFileSync(wrapper, SCRIPT, { mode: 0o700 });
  return wrapper;
}
