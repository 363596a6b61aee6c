package controller

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	dbv1 "example.com/database-operator/api/v1"
)

// The fake client has no admission, so a claim gets no pvc-protection finalizer and goes while a Pod uses it.
// On a real API server, the same reconciler never finishes.
func TestFakeClientHidesClaimBeforePod(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	provider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer provider.Close()
	scheme := runtime.NewScheme()
	must(errors.Join(corev1.AddToScheme(scheme), dbv1.AddToScheme(scheme)))
	db := &dbv1.Database{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders"}}
	key := client.ObjectKeyFromObject(db)
	r := &DatabaseReconciler{
		Client:   fake.NewClientBuilder().WithScheme(scheme).WithObjects(db).WithStatusSubresource(db).Build(),
		Provider: Provider(provider.URL),
		Bugs:     Bugs{ClaimBeforePod: true},
	}
	reconcile := func() {
		_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: key})
		must(err)
	}

	reconcile()
	pod := &corev1.Pod{}
	must(r.Get(t.Context(), key, pod))
	pod.Spec.NodeName = "worker-1"
	must(r.Update(t.Context(), pod))

	must(r.Delete(t.Context(), db))
	for _, object := range []client.Object{&corev1.PersistentVolumeClaim{}, pod, db} {
		must(r.Get(t.Context(), key, object))
		reconcile()
		if err := r.Get(t.Context(), key, object); !apierrors.IsNotFound(err) {
			t.Fatalf("the %T is still there: %v", object, err)
		}
	}
}
