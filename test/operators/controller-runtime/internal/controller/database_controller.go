// Package controller reconciles Databases.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	dbv1 "example.com/database-operator/api/v1"
)

const finalizer = "db.example.com/cleanup"

// DatabaseReconciler gives each Database a Pod, a claim and backups, and deletes them with it.
type DatabaseReconciler struct {
	client.Client
	Provider Provider
	Recorder events.EventRecorder
	Features Features
	Bugs     Bugs

	oldCopy    *dbv1.Database
	reconciles int
}

// +kubebuilder:rbac:groups=db.example.com,resources=databases,verbs=get;list;watch;update;patch
// +kubebuilder:rbac:groups=db.example.com,resources=databases/status;databases/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=list;watch;create;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=database-system

// SetupWithManager starts the watches.
func (r *DatabaseReconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&dbv1.Database{}).
		Owns(&corev1.Pod{}).
		Owns(&corev1.PersistentVolumeClaim{}).
		Owns(&appsv1.Deployment{}).
		Complete(r)
}

// Reconcile brings one Database closer to its desired state.
func (r *DatabaseReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	db := &dbv1.Database{}
	if err := r.Get(ctx, request.NamespacedName, db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !db.DeletionTimestamp.IsZero() {
		return r.finalize(ctx, db)
	}
	asRead := db.DeepCopy()
	if r.Bugs.FinalizerToStatus {
		controllerutil.AddFinalizer(db, finalizer)
	} else if err := r.addFinalizer(ctx, db, finalizer); err != nil {
		return ctrl.Result{}, err
	}
	if err := r.provision(ctx, db); err != nil {
		return ctrl.Result{}, err
	}
	if err := r.reportProvisioned(ctx, db, asRead); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: r.Features.Resync}, nil
}

func (r *DatabaseReconciler) addFinalizer(ctx context.Context, db *dbv1.Database, name string) error {
	patch := client.MergeFromWithOptions(db.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !controllerutil.AddFinalizer(db, name) {
		return nil
	}
	if r.Bugs.UpdateWholeObject {
		return r.Update(ctx, db)
	}
	return r.Patch(ctx, db, patch)
}

func (r *DatabaseReconciler) provision(ctx context.Context, db *dbv1.Database) error {
	if _, err := r.Provider.call(ctx, http.MethodPut, db); err != nil {
		return fmt.Errorf("setting up backups: %w", err)
	}
	for _, child := range children(db) {
		if err := r.Get(ctx, client.ObjectKeyFromObject(child), child); !apierrors.IsNotFound(err) {
			if err != nil {
				return err
			}
			continue
		}
		if err := ctrl.SetControllerReference(db, child, r.Scheme()); err != nil {
			return err
		}
		if r.Bugs.CreateWithVersion {
			child.SetResourceVersion(db.ResourceVersion)
		}
		if err := r.Create(ctx, child); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	if r.Features.Proxy {
		return r.ensureProxy(ctx, db)
	}
	return nil
}

// finalize deletes the Pod, then the claim, then the backups.
func (r *DatabaseReconciler) finalize(ctx context.Context, db *dbv1.Database) (ctrl.Result, error) {
	if !controllerutil.ContainsFinalizer(db, finalizer) {
		return ctrl.Result{}, nil
	}
	if setReady(db, metav1.ConditionFalse, "Deleting", "The database is being deleted") {
		if err := r.Status().Update(ctx, db); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	if r.Bugs.FinalizerInCleanup {
		if err := r.addFinalizer(ctx, db, "db.example.com/backups"); err != nil {
			return ctrl.Result{}, err
		}
	}
	order := children(db)
	if r.Bugs.ClaimBeforePod {
		slices.Reverse(order)
	}
	for _, child := range order {
		// The watch on the child starts the next reconcile.
		if gone, err := r.deleteChild(ctx, child); !gone {
			return ctrl.Result{}, err
		}
	}
	done, err := r.Provider.call(ctx, http.MethodDelete, db)
	if errors.Is(err, errNoBackups) && !r.Bugs.CleanupOnlyOnce {
		done, err = true, nil
	}
	if err != nil && r.Features.Events {
		r.Recorder.Eventf(db, nil, corev1.EventTypeWarning, "CleanupFailed", "Delete", "Cannot delete the backups: %v", err)
	}
	if err != nil && !r.Bugs.IgnoreCleanupError {
		return ctrl.Result{}, fmt.Errorf("deleting backups: %w", err)
	}
	if err == nil && !done {
		ctrl.LoggerFrom(ctx).Info("Waiting for the provider to delete the backups")
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	patch := client.MergeFromWithOptions(db.DeepCopy(), client.MergeFromWithOptimisticLock{})
	controllerutil.RemoveFinalizer(db, finalizer)
	return ctrl.Result{}, client.IgnoreNotFound(r.Patch(ctx, db, patch))
}

// deleteChild reports whether the child is gone.
func (r *DatabaseReconciler) deleteChild(ctx context.Context, child client.Object) (bool, error) {
	err := r.Get(ctx, client.ObjectKeyFromObject(child), child)
	if err == nil && child.GetDeletionTimestamp().IsZero() {
		err = r.Delete(ctx, child)
	}
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

// setReady reports whether it changed the status.
func setReady(db *dbv1.Database, status metav1.ConditionStatus, reason, message string) bool {
	db.Status.ObservedGeneration = db.Generation
	return meta.SetStatusCondition(&db.Status.Conditions, metav1.Condition{
		Type: "Ready", Status: status, Reason: reason, Message: message, ObservedGeneration: db.Generation,
	})
}

// children returns the Pod, and the claim that it uses.
func children(db *dbv1.Database) []client.Object {
	name := metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name}
	data := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: db.Name}}
	return []client.Object{
		&corev1.Pod{ObjectMeta: name, Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{{Name: "database", Image: "example.com/database:v1"}},
			Volumes:                       []corev1.Volume{{Name: "data", VolumeSource: data}},
			TerminationGracePeriodSeconds: new(int64(600)),
		}},
		&corev1.PersistentVolumeClaim{ObjectMeta: name, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		}},
	}
}
