// Package reconcile calls Reconcile itself, as the kubebuilder scaffold does. Like many suites, it passes with a write bug.
package reconcile

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/database-operator/integration/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestCreatesPodAndClaim(t *testing.T) {
	name := suite.CreateDatabase(t, "shop")
	key := client.ObjectKey{Namespace: name.Namespace, Name: name.Name}
	_, err := suite.Reconciler(t, suite.Client).Reconcile(t.Context(), ctrl.Request{NamespacedName: key})
	suite.Must(t, err)

	suite.Must(t, suite.Client.Get(t.Context(), key, &corev1.Pod{}))
	suite.Must(t, suite.Client.Get(t.Context(), key, &corev1.PersistentVolumeClaim{}))
}
