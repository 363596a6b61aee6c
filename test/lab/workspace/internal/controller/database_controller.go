package controller

import (
	"context"

	dbv1 "example.com/sample-operator/api/db/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const dropSchema = "db.example.com/drop-schema"

// DatabaseReconciler reconciles a Database.
type DatabaseReconciler struct {
	client.Client
}

func (r *DatabaseReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	database := &dbv1.Database{}
	if err := r.Get(ctx, req.NamespacedName, database); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	if !controllerutil.ContainsFinalizer(database, dropSchema) {
		controllerutil.AddFinalizer(database, dropSchema)
		if err := r.Status().Update(ctx, database); err != nil {
			return ctrl.Result{}, err
		}
	}

	database.Status.Phase = "Ready"
	return ctrl.Result{}, r.Status().Update(ctx, database)
}
