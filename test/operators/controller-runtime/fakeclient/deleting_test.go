// Package fakeclient checks what the rule go-fake-client-deleting says about the fake client, and what it advises.
package fakeclient

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func newPod(deleted *metav1.Time, finalizers ...string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "worker", DeletionTimestamp: deleted, Finalizers: finalizers}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isTerminating(t *testing.T, c client.Client, pod *corev1.Pod) bool {
	t.Helper()
	stored := &corev1.Pod{}
	must(t, c.Get(t.Context(), client.ObjectKeyFromObject(pod), stored))
	return !stored.DeletionTimestamp.IsZero()
}

func TestBuilderRefusesDeletionTimestampWithoutFinalizers(t *testing.T) {
	pod := newPod(new(metav1.Now()))
	builds := map[string]func() client.WithWatch{
		"WithObjects":        fake.NewClientBuilder().WithObjects(pod).Build,
		"WithRuntimeObjects": fake.NewClientBuilder().WithRuntimeObjects(pod).Build,
		"WithLists":          fake.NewClientBuilder().WithLists(&corev1.PodList{Items: []corev1.Pod{*pod}}).Build,
		"NewFakeClient":      func() client.WithWatch { return fake.NewFakeClient(pod) },
	}
	for name, build := range builds {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, "deletionTimestamp but no finalizers") {
					t.Fatalf("want a panic about finalizers, got %s", got)
				}
			}()
			build()
		})
	}
}

func TestBuilderKeepsDeletionTimestampWithFinalizer(t *testing.T) {
	pod := newPod(new(metav1.Now()), "example.com/test")
	if !isTerminating(t, fake.NewClientBuilder().WithObjects(pod).Build(), pod) {
		t.Fatal("the Pod lost its deletionTimestamp")
	}
}

func TestCreateDropsDeletionTimestamp(t *testing.T) {
	c, pod := fake.NewClientBuilder().Build(), newPod(new(metav1.Now()))
	must(t, c.Create(t.Context(), pod))
	if isTerminating(t, c, pod) {
		t.Fatal("the Pod kept its deletionTimestamp")
	}
}

func TestDeleteKeepsObjectUntilFinalizersAreRemoved(t *testing.T) {
	pod := newPod(nil, "example.com/cleanup")
	c, key := fake.NewClientBuilder().WithObjects(pod).Build(), client.ObjectKeyFromObject(pod)
	must(t, c.Delete(t.Context(), pod))
	if !isTerminating(t, c, pod) {
		t.Fatal("the Pod has no deletionTimestamp")
	}

	must(t, c.Get(t.Context(), key, pod))
	pod.Finalizers = nil
	must(t, c.Update(t.Context(), pod))
	if err := c.Get(t.Context(), key, pod); !apierrors.IsNotFound(err) {
		t.Fatalf("the Pod is still there: %v", err)
	}
}
