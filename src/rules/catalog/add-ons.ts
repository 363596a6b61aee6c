// The finalizers of other add-ons.
import { entriesOf, restartDeletes, workload } from './rows.ts';

export const ADD_ONS = [
  ...entriesOf(
    workload('cert-manager', ['cert-manager', '*-cert-manager'], { leases: ['cert-manager-controller'] }),
    {
      names: ['acme.cert-manager.io/finalizer', 'finalizer.acme.cert-manager.io'],
      kinds: ['Challenge'],
      waitsFor: 'The proof of domain ownership (a DNS entry or a solver Pod) to be removed.',
      ifForced: 'An _acme-challenge entry may stay in DNS, which rarely matters.',
      saferWay: 'Check its Events for CleanUpError, and that cert-manager and its webhook run.',
      source: 'cert-manager/cert-manager:pkg/controller/acmechallenges/sync.go',
    },
  ),
  ...entriesOf(
    workload('Rancher, Fleet, k3s or another controller built on Wrangler', ['rancher', 'fleet-controller'], {
      offCluster: true,
    }),
    {
      names: ['wrangler.cattle.io/*'],
      waitsFor: 'The cleanup routine named after the slash.',
      ifForced:
        'That depends on the routine: anything from a role binding to a whole managed cluster may be left.',
      saferWay: 'Find the controller that registers this routine, and check that it runs.',
      source: 'rancher/wrangler:pkg/generic/remove.go',
    },
  ),
  ...entriesOf(
    workload('Rancher, which may manage this cluster from elsewhere', ['rancher', 'cattle-cluster-agent'], {
      offCluster: true,
    }),
    {
      names: ['controller.cattle.io/namespace-auth'],
      kinds: ['Namespace'],
      waitsFor: 'The namespace to be removed from its Rancher project’s roles.',
      ifForced: 'Some roles may still name the namespace. Without Rancher, that matters little.',
      saferWay:
        'Connect the cluster to Rancher again. If it has left Rancher, removing this one finalizer is fine.',
      source: 'rancher/rancher:pkg/controllers/managementuser/rbac/namespace_handler.go',
    },
  ),
  ...entriesOf(
    workload('KEDA', ['keda-operator'], { leases: ['operator.keda.sh'] }),
    {
      names: ['finalizer.keda.sh'],
      waitsFor: 'KEDA to stop using this object.',
      ifForced: 'KEDA may keep this object in its memory and metrics until it restarts.',
      saferWay: 'Check that keda-operator runs.',
      source: 'kedacore/keda:controllers/keda/util/finalizer.go',
    },
    {
      names: ['finalizer.keda.sh'],
      kinds: ['ScaledObject'],
      waitsFor:
        'KEDA to stop scaling the target and, if configured, restore its original number of replicas.',
      ifForced: 'The target keeps its current number of replicas, which can be 0.',
      saferWay: 'Check that keda-operator runs, and look at the target’s size when it is done.',
      source: 'kedacore/keda:controllers/keda/scaledobject_finalizer.go',
    },
  ),
  ...entriesOf(restartDeletes(workload('Istio’s discontinued in-cluster operator', ['istio-operator*'])), {
    names: ['istio-finalizer.install.istio.io'],
    kinds: ['IstioOperator'],
    waitsFor: 'The operator to remove Istio from the cluster.',
    ifForced: 'Istio stays installed. When you are migrating to Helm, that is the goal.',
    saferWay:
      'If you start the operator again, it removes Istio, so do that only if you want that. It skips objects of another revision, and those annotated install.istio.io/ignoreReconcile.',
    source: 'istio/istio:operator/pkg/controller/istiocontrolplane/istiocontrolplane_controller.go',
  }),
  ...entriesOf(restartDeletes(workload('Strimzi’s Topic Operator', ['*-entity-operator'])), {
    names: ['strimzi.io/topic-operator'],
    kinds: ['KafkaTopic'],
    waitsFor: 'The brokers to delete the topic.',
    ifForced: 'The brokers keep the topic and its messages. With no brokers left, nothing is lost.',
    saferWay:
      'Check its status for an error, and that the Topic Operator runs. It then deletes the topic with its messages.',
    source: 'strimzi/strimzi-kafka-operator:documentation/modules/operators/con-deleting-managed-topics.adoc',
  }),
  ...entriesOf(
    workload('KubeVirt', ['virt-controller']),
    {
      names: ['foregroundDeleteVirtualMachine', 'kubevirt.io/foregroundDeleteVirtualMachine'],
      kinds: ['VirtualMachineInstance'],
      waitsFor: 'The virtual machine to stop, and its virt-launcher Pod to be gone.',
      ifForced: 'Kubernetes forgets a virtual machine that may still be running and using its disks.',
      saferWay: 'Look at its virt-launcher Pod, and at virt-handler on that node.',
      source: 'kubevirt/kubevirt:pkg/virt-controller/watch/vmi/lifecycle.go',
    },
    {
      names: ['kubevirt.io/virtualMachineControllerFinalize'],
      kinds: ['VirtualMachine', 'VirtualMachineInstance'],
      waitsFor: 'The VirtualMachineInstance to be shut down while its owner still exists.',
      ifForced:
        'For a VirtualMachine, the garbage collector deletes its instance and the disks from its dataVolumeTemplates, possibly while the guest still runs.',
      saferWay: 'Ask why the VirtualMachineInstance is stuck.',
      source: 'kubevirt/kubevirt:pkg/virt-controller/watch/vm/vm.go',
    },
  ),
  ...entriesOf(workload('Kueue', ['kueue-controller-manager'], { leases: ['c1f6bfd2.kueue.x-k8s.io'] }), {
    names: ['kueue.x-k8s.io/resource-in-use'],
    waitsFor: 'No queue, Workload or Job to rely on it.',
    ifForced: 'Kueue’s count of used quota may no longer match what runs.',
    saferWay: 'Let the admitted Workloads end, and remove what refers to this object.',
    source: 'kubernetes-sigs/kueue:pkg/controller/core/clusterqueue_controller.go',
  }),
  ...entriesOf(
    { owner: 'Knative Serving' },
    {
      names: ['routes.serving.knative.dev'],
      kinds: ['Route'],
      waitsFor: 'Its Revisions to be marked as no longer receiving traffic.',
      ifForced: 'Knative may keep old Revisions forever, because it thinks that they serve traffic.',
      saferWay: 'Check that the Deployments "controller" and "webhook" in knative-serving run.',
      source: 'knative/serving:pkg/reconciler/labeler/labeler.go',
    },
  ),
  ...entriesOf(restartDeletes(workload('External Secrets Operator', ['*external-secrets'])), {
    names: ['pushsecret.externalsecrets.io/finalizer'],
    kinds: ['PushSecret'],
    waitsFor: 'The copies that it wrote to the vault to be erased.',
    ifForced: 'The vault keeps those copies.',
    saferWay:
      'Check that its SecretStore exists and works. To keep the copies, change spec.deletionPolicy to None.',
    source: 'external-secrets/external-secrets:pkg/controllers/pushsecret/pushsecret_controller.go',
  }),
  ...entriesOf(
    { owner: 'An operator written with Kopf, which uses this name by default' },
    {
      names: ['kopf.zalando.org/KopfFinalizerMarker'],
      waitsFor: 'That operator’s on.delete functions to succeed.',
      ifForced: 'Those functions never run. Only the operator’s code can tell what that leaves.',
      saferWay:
        'Look in the object’s annotations and managedFields for the operator’s name, and check that it runs.',
      source: 'nolar/kopf:kopf/_cogs/configs/configuration.py',
    },
  ),
  ...entriesOf(workload('The OpenTelemetry Operator', ['*opentelemetry-operator*']), {
    names: ['opentelemetrycollector.opentelemetry.io/finalizer'],
    kinds: ['OpenTelemetryCollector'],
    waitsFor: 'The collector’s ClusterRoles and ClusterRoleBindings to be removed.',
    ifForced: 'Any such roles are left over. Many collectors have none.',
    saferWay:
      'Check that the operator runs, and that it may list and delete ClusterRoles and their bindings.',
    source: 'open-telemetry/opentelemetry-operator:internal/controllers/opentelemetrycollector_controller.go',
  }),
  ...entriesOf(
    workload('External Secrets Operator', ['*external-secrets']),
    {
      names: ['externalsecrets.external-secrets.io/externalsecret-cleanup'],
      kinds: ['ExternalSecret'],
      waitsFor: 'Its Secret to be deleted, if spec.target.deletionPolicy is Delete.',
      ifForced: 'The garbage collector deletes the Secret if this object owns it. The vault is not changed.',
      saferWay: 'Check that the operator and its webhook run.',
      source: 'external-secrets/external-secrets:pkg/controllers/externalsecret/externalsecret_controller.go',
    },
    {
      names: ['secretstore.externalsecrets.io/finalizer'],
      kinds: ['SecretStore', 'ClusterSecretStore'],
      waitsFor: 'No PushSecret with deletionPolicy Delete to use this store.',
      ifForced: 'Those PushSecrets cannot erase their copies from the vault, so they get stuck too.',
      saferWay: 'Delete those PushSecrets first, or change their spec.deletionPolicy to None.',
      source: 'external-secrets/external-secrets:pkg/controllers/secretstore/common.go',
    },
    {
      names: ['externalsecrets.external-secrets.io/ces-*'],
      kinds: ['Namespace'],
      waitsFor: 'The ClusterExternalSecret named after "ces-" to release this namespace.',
      ifForced:
        'No cleanup is skipped: in a terminating namespace, the operator only removes this finalizer.',
      saferWay: 'Check that the operator runs, and that this ClusterExternalSecret still exists.',
      source:
        'external-secrets/external-secrets:pkg/controllers/clusterexternalsecret/clusterexternalsecret_controller.go',
    },
  ),
  ...entriesOf(
    workload('Strimzi’s Cluster Operator', ['strimzi-cluster-operator'], {
      leases: ['strimzi-cluster-operator'],
    }),
    {
      names: ['strimzi.io/auto-rebalancing'],
      kinds: ['KafkaRebalance'],
      waitsFor: 'The automatic rebalance to end. The operator then deletes this object itself.',
      ifForced: 'The operator loses track of a rebalance that may still be moving partitions.',
      saferWay: 'Let the rebalance end. The operator removes this finalizer only while its Kafka exists.',
      source:
        'strimzi/strimzi-kafka-operator:cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/KafkaAutoRebalancingReconciler.java',
    },
  ),
  ...entriesOf(
    workload('The RabbitMQ Cluster Operator', ['*rabbitmq-cluster-operator'], {
      leases: ['rabbitmq-cluster-operator-leader-election'],
    }),
    {
      names: ['deletion.finalizers.rabbitmqclusters.rabbitmq.com'],
      kinds: ['RabbitmqCluster'],
      waitsFor: 'The operator to label the Pods, so that they skip their checks before they stop.',
      ifForced:
        'The garbage collector deletes its Pods and any claims that it owns, as in a normal deletion. The Pods may take very long to stop.',
      saferWay:
        'Check that the operator runs. To keep the data, first remove this owner from each claim’s ownerReferences.',
      source: 'rabbitmq/cluster-operator:internal/controller/reconcile_finalizer.go',
    },
  ),
  ...entriesOf(
    restartDeletes(
      workload('The RabbitMQ Messaging Topology Operator', ['*messaging-topology-operator'], {
        leases: ['messaging-topology-operator-leader-election'],
      }),
    ),
    {
      names: ['deletion.finalizers.*.rabbitmq.com'],
      waitsFor: 'RabbitMQ to delete the queue, user or other item that this object describes.',
      ifForced: 'RabbitMQ keeps that item: a queue keeps its messages, and a user can still log in.',
      saferWay:
        'Check its Events for an error from RabbitMQ. To keep a queue or a vhost, set spec.deletionPolicy to retain.',
      source: 'rabbitmq/messaging-topology-operator:internal/controller/topology_controller.go',
    },
  ),
];
