// The manager runs the Database controller.
package main

import (
	"errors"
	"flag"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	dbv1 "example.com/database-operator/api/v1"
	"example.com/database-operator/internal/controller"
)

func main() {
	var bugs controller.Bugs
	bugs.BindFlags(flag.CommandLine)
	var features controller.Features
	features.BindFlags(flag.CommandLine)
	format := flag.String("log-format", "console", "console, json or klog")
	flag.Parse()
	if *format == "klog" {
		ctrl.SetLogger(klog.NewKlogr())
	} else {
		ctrl.SetLogger(zap.New(zap.UseDevMode(*format == "console")))
	}
	if err := run(features, bugs); err != nil {
		ctrl.Log.Error(err, "The manager stopped")
		os.Exit(1)
	}
}

func run(features controller.Features, bugs controller.Bugs) error {
	// ctrl.GetConfig would fall back to the user's own cluster.
	kubeconfig, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	// As with ctrl.GetConfig, only the API server limits the rate.
	config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(appsv1.AddToScheme(scheme), corev1.AddToScheme(scheme), dbv1.AddToScheme(scheme)); err != nil {
		return err
	}
	// This is the default lock, but for the host name: outside a container, os.Hostname is not the Pod's name.
	holder := resourcelock.ResourceLockConfig{Identity: os.Getenv("HOSTNAME") + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(
		resourcelock.LeasesResourceLock, "database-system", "5f1c2a9e.example.com", holder, config, 10*time.Second)
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                              scheme,
		Cache:                               cache.Options{DefaultNamespaces: map[string]cache.Config{os.Getenv("WATCH_NAMESPACE"): {}}},
		Metrics:                             metrics.Options{BindAddress: "0"},
		LeaderElection:                      true,
		LeaderElectionResourceLockInterface: lock,
	})
	if err != nil {
		return err
	}
	reconciler := &controller.DatabaseReconciler{
		Client:   manager.GetClient(),
		Provider: controller.Provider(os.Getenv("PROVIDER_URL")),
		Recorder: manager.GetEventRecorder("database-controller"),
		Features: features,
		Bugs:     bugs,
	}
	if err := reconciler.SetupWithManager(manager); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
