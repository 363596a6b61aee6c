package net.example.mq;

import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a topic at the provider. The SDK adds and removes the finalizer of a Cleaner. */
class TopicReconciler implements Reconciler<Topic>, Cleaner<Topic> {
  private static final String FINALIZER = "topics.mq.example.net/finalizer";
  private static final Logger log = LoggerFactory.getLogger(TopicReconciler.class);

  private final HttpClient http = HttpClient.newHttpClient();
  private final String provider;
  private final List<Bug> bugs;

  TopicReconciler(String provider, List<Bug> bugs) {
    this.provider = provider;
    this.bugs = bugs;
  }

  @Override
  public UpdateControl<Topic> reconcile(Topic topic, Context<Topic> context) throws Exception {
    callProvider("PUT", topic);
    log.info("Provisioned topic {}", keyOf(topic));
    topic.setStatus(new Topic.Status(topic.getMetadata().getGeneration()));
    return UpdateControl.patchStatus(topic);
  }

  @Override
  @SuppressWarnings("deprecation")
  public DeleteControl cleanup(Topic topic, Context<Topic> context) throws Exception {
    if (!callProvider("DELETE", topic)) {
      log.info("Waiting for the provider to delete topic {}", keyOf(topic));
      return DeleteControl.noFinalizerRemoval().rescheduleAfter(Duration.ofSeconds(1));
    }
    if (bugs.contains(Bug.CREATE_OR_REPLACE)) {
      topic.removeFinalizer(FINALIZER);
      context.getClient().resource(topic).createOrReplace();
      return DeleteControl.noFinalizerRemoval();
    }
    if (bugs.contains(Bug.REPLACE_WITHOUT_FINALIZERS)) {
      topic.getMetadata().setFinalizers(List.of());
      context.getClient().resource(topic).replace();
      return DeleteControl.noFinalizerRemoval();
    }
    return DeleteControl.defaultDelete();
  }

  /** Returns whether the provider has finished. It answers 202 while it is still working. */
  private boolean callProvider(String method, Topic topic) throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create(provider + "/" + keyOf(topic)))
            .version(HttpClient.Version.HTTP_1_1)
            .method(method, HttpRequest.BodyPublishers.noBody());
    var response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    // A cleanup may run twice, and then finds nothing to delete.
    var isGone = method.equals("DELETE") && response.statusCode() == 404;
    if (response.statusCode() >= 400 && !isGone) {
      throw new IOException(response.statusCode() + ": " + response.body());
    }
    return response.statusCode() != 202;
  }

  private static String keyOf(Topic topic) {
    return topic.getMetadata().getNamespace() + "/" + topic.getMetadata().getName();
  }

  /** Is no Cleaner, and so has to add the finalizer itself. */
  record OwnFinalizerReconciler(TopicReconciler inner) implements Reconciler<Topic> {
    @Override
    public UpdateControl<Topic> reconcile(Topic topic, Context<Topic> context) throws Exception {
      topic.addFinalizer(FINALIZER);
      return inner.reconcile(topic, context);
    }
  }
}
