package net.example.mq;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Runs the Topic controller. */
public class Main {
  /** Each argument switches on a {@link Bug}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    // The default configuration would fall back to the user's own cluster.
    System.setProperty(Config.KUBERNETES_DISABLE_AUTO_CONFIG_SYSTEM_PROPERTY, "true");
    var config = Config.fromKubeconfig(Files.readString(Path.of(System.getenv("KUBECONFIG"))));
    var client = new KubernetesClientBuilder().withConfig(config).build();
    var operator = new Operator(overrider -> overrider.withKubernetesClient(client));

    var bugs = Arrays.stream(args).map(Bug::ofFlag).toList();
    var topics = new TopicReconciler(System.getenv("PROVIDER_URL"), bugs);
    Reconciler<Topic> reconciler =
        bugs.contains(Bug.FINALIZER_TO_STATUS)
            ? new TopicReconciler.OwnFinalizerReconciler(topics)
            : topics;
    operator.register(reconciler, each -> each.settingNamespace(System.getenv("WATCH_NAMESPACE")));
    operator.start();
    Thread.currentThread().join();
  }
}
