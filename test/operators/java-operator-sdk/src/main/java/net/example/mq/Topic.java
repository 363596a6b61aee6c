package net.example.mq;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** A topic at a message broker. */
@Group("mq.example.net")
@Version("v1")
public class Topic extends CustomResource<Topic.Spec, Topic.Status> implements Namespaced {
  /** The desired state. */
  public record Spec(Integer partitions) {}

  /** The observed state. */
  public record Status(Long observedGeneration) {}
}
