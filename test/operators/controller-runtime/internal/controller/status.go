package controller

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dbv1 "example.com/database-operator/api/v1"
)

// reportProvisioned writes the status if it has changed. asRead is the Database from the start of the reconcile.
func (r *DatabaseReconciler) reportProvisioned(ctx context.Context, db, asRead *dbv1.Database) error {
	if r.Bugs.StatusFromOldCopy {
		if r.oldCopy == nil || !r.Bugs.KeepOldCopy {
			r.oldCopy = asRead
		}
		db = r.oldCopy.DeepCopy()
	}
	patch := client.MergeFrom(db.DeepCopy())
	if r.Bugs.ReplaceConditions && db.Status.ObservedGeneration != db.Generation {
		db.Status.Conditions = nil
	}
	if !setReady(db, metav1.ConditionTrue, "Provisioned", "The database is provisioned"+r.details()) {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("Provisioned the database")
	switch {
	case r.Bugs.StatusWithUpdate:
		return r.Update(ctx, db)
	case r.Bugs.StatusWithPatch:
		return r.Status().Patch(ctx, db, patch)
	default:
		return r.Status().Update(ctx, db)
	}
}

// details returns what a bug adds to the message.
func (r *DatabaseReconciler) details() string {
	switch {
	case r.Bugs.RequestIDInStatus:
		return fmt.Sprintf(" (RequestID: %s)", uuid.NewUUID())
	case r.Bugs.MapOrderInStatus:
		return " with " + strings.Join(settingNames(false), ", ")
	case r.Bugs.CounterInStatus:
		r.reconciles++
		return fmt.Sprintf(", checked %d times", r.reconciles)
	default:
		return ""
	}
}
