// Package manager runs the controller in a manager.
package manager

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	dbv1 "example.com/database-operator/api/v1"
	"example.com/database-operator/integration/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestDeletion(t *testing.T) {
	manager, err := ctrl.NewManager(suite.Config, ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	suite.Must(t, err)
	suite.Must(t, suite.Reconciler(t, manager.GetClient()).SetupWithManager(manager))
	stopped := make(chan error)
	go func() { stopped <- manager.Start(t.Context()) }()
	t.Cleanup(func() { suite.Must(t, <-stopped) })

	t.Run("ends once the claim is gone", func(t *testing.T) {
		db, claim := deleteNewDatabase(t, "released")
		// envtest has no controller that removes kubernetes.io/pvc-protection.
		release := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		suite.Must(t, suite.Client.Patch(t.Context(), claim, release))
		waitFor(t, db, apierrors.IsNotFound)
	})

	// This leaves the claim, the Database and their namespace terminating.
	t.Run("waits for the claim", func(t *testing.T) {
		db, _ := deleteNewDatabase(t, "held")
		suite.Must(t, suite.Client.Get(t.Context(), client.ObjectKeyFromObject(db), db))
		suite.Must(t, suite.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "held"}}))
	})
}

// deleteNewDatabase returns once the controller has deleted the claim.
func deleteNewDatabase(t *testing.T, namespace string) (db *dbv1.Database, claim *corev1.PersistentVolumeClaim) {
	name := suite.CreateDatabase(t, namespace)
	db, claim = &dbv1.Database{ObjectMeta: name}, &corev1.PersistentVolumeClaim{ObjectMeta: name}
	waitFor(t, db, func(error) bool { return db.Status.ObservedGeneration > 0 })
	suite.Must(t, suite.Client.Delete(t.Context(), db))
	waitFor(t, claim, func(error) bool { return claim.DeletionTimestamp != nil })
	return db, claim
}

// waitFor reads the object until isDone, which gets the error of each read, is true.
func waitFor(t *testing.T, object client.Object, isDone func(error) bool) {
	t.Helper()
	suite.Must(t, wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			return isDone(suite.Client.Get(ctx, client.ObjectKeyFromObject(object), object)), nil
		}))
}
