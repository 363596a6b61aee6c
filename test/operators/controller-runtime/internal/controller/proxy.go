package controller

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dbv1 "example.com/database-operator/api/v1"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch;create;update;delete

var settings = map[string]string{
	"BACKLOG": "128", "HOST": "localhost", "IDLE": "60", "LOG": "info", "MODE": "session",
	"POOL": "20", "PORT": "5432", "RETRIES": "3", "TIMEOUT": "30", "TLS": "prefer",
}

// ensureProxy gives the Database a Deployment, which stays at 0 replicas until something scales it.
func (r *DatabaseReconciler) ensureProxy(ctx context.Context, db *dbv1.Database) error {
	proxy := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name + "-proxy"}}
	if r.Bugs.RecreateProxy && r.Get(ctx, client.ObjectKeyFromObject(proxy), proxy) == nil {
		// The watch on the proxy starts the next reconcile, which creates it.
		return client.IgnoreNotFound(r.Delete(ctx, proxy))
	}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, proxy, func() error {
		spec := &proxy.Spec
		if spec.Selector == nil {
			spec.Template.Labels = map[string]string{"proxy": db.Name}
			spec.Selector = &metav1.LabelSelector{MatchLabels: spec.Template.Labels}
			spec.Template.Spec.Containers = []corev1.Container{{Name: "proxy", Image: "example.com/proxy:v1"}}
		}
		if spec.Replicas == nil || r.Bugs.ResetReplicas {
			spec.Replicas = new(int32(0))
		}
		var env []corev1.EnvVar
		for _, name := range settingNames(!r.Bugs.EnvFromMap) {
			env = append(env, corev1.EnvVar{Name: name, Value: settings[name]})
		}
		spec.Template.Spec.Containers[0].Env = env
		return ctrl.SetControllerReference(db, proxy, r.Scheme())
	})
	return client.IgnoreAlreadyExists(err)
}

func settingNames(sorted bool) []string {
	if sorted {
		return slices.Sorted(maps.Keys(settings))
	}
	return slices.Collect(maps.Keys(settings))
}
