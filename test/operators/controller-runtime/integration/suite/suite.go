// Package suite starts envtest for the tests of one package.
//
// OPERATOR_FLAGS switches on bugs: OPERATOR_FLAGS=--finalizer-to-status go test -count=1 ./integration/reconcile
package suite

import (
	"errors"
	"flag"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	dbv1 "example.com/database-operator/api/v1"
	"example.com/database-operator/internal/controller"
)

// These are set while the tests run.
var (
	Config *rest.Config
	Client client.Client
	bugs   controller.Bugs
)

// Main is the TestMain of a package.
func Main(m *testing.M) {
	ctrl.SetLogger(zap.New(zap.UseDevMode(true)))
	flags := flag.NewFlagSet("OPERATOR_FLAGS", flag.ContinueOnError)
	bugs.BindFlags(flags)
	err := errors.Join(flags.Parse(strings.Fields(os.Getenv("OPERATOR_FLAGS"))), dbv1.AddToScheme(scheme.Scheme))
	if err != nil {
		log.Fatal(err)
	}

	env := &envtest.Environment{CRDDirectoryPaths: []string{"../../config"}, UseExistingCluster: new(false)}
	// As in the kubebuilder scaffold, the suite names a folder for when KUBEBUILDER_ASSETS is not set.
	if etcd, err := exec.LookPath("etcd"); err == nil {
		env.BinaryAssetsDirectory = filepath.Dir(etcd)
	}
	// The API server then starts on a machine that has no default route.
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if Config, err = env.Start(); err == nil {
		Client, err = client.New(Config, client.Options{})
	}
	if err == nil {
		m.Run()
	}
	if err := errors.Join(err, env.Stop()); err != nil {
		log.Fatal(err)
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Reconciler has a provider that does everything at once.
func Reconciler(t *testing.T, c client.Client) *controller.DatabaseReconciler {
	provider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(provider.Close)
	return &controller.DatabaseReconciler{Client: c, Provider: controller.Provider(provider.URL), Bugs: bugs}
}

// CreateDatabase creates a namespace, and in it a Database with preload: false, which the Go type cannot send.
func CreateDatabase(t *testing.T, namespace string) metav1.ObjectMeta {
	t.Helper()
	Must(t, Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	db := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"preload": false}}}
	db.SetGroupVersionKind(dbv1.GroupVersion.WithKind("Database"))
	db.SetNamespace(namespace)
	db.SetName("orders")
	Must(t, Client.Create(t.Context(), db))
	return metav1.ObjectMeta{Namespace: namespace, Name: db.GetName()}
}
