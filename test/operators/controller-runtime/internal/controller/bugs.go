package controller

import "flag"

// Bugs switches on mistakes that real operators have made. The zero value is a correct operator.
// To add a bug, add a field, give it a flag below, and read it where the reconciler goes wrong.
type Bugs struct {
	FinalizerToStatus bool
	UpdateWholeObject bool
	ClaimBeforePod    bool

	StatusWithUpdate   bool
	StatusWithPatch    bool
	StatusFromOldCopy  bool
	KeepOldCopy        bool
	ReplaceConditions  bool
	RequestIDInStatus  bool
	MapOrderInStatus   bool
	CounterInStatus    bool
	FinalizerInCleanup bool
	IgnoreCleanupError bool
	CleanupOnlyOnce    bool
	CreateWithVersion  bool
	RecreateProxy      bool
	EnvFromMap         bool
	ResetReplicas      bool
}

// BindFlags gives each bug a flag.
func (b *Bugs) BindFlags(flags *flag.FlagSet) {
	flags.BoolVar(&b.FinalizerToStatus, "finalizer-to-status", false, "Add the finalizer in memory, and write only the status.")
	flags.BoolVar(&b.UpdateWholeObject, "update-whole-object", false, "Add the finalizer with Update, which leaves out preload: false.")
	flags.BoolVar(&b.ClaimBeforePod, "claim-before-pod", false, "Wait for the claim to go before deleting the Pod that uses it.")
	flags.BoolVar(&b.StatusWithUpdate, "status-with-update", false, "Write the status with Update on the object.")
	flags.BoolVar(&b.StatusWithPatch, "status-with-patch", false, "Write the status with Patch, which the role does not allow.")
	flags.BoolVar(&b.StatusFromOldCopy, "status-from-old-copy", false, "Write the status from the copy that was read before the finalizer was added. The retry succeeds.")
	flags.BoolVar(&b.KeepOldCopy, "keep-old-copy", false, "With status-from-old-copy, use that copy for every retry too.")
	flags.BoolVar(&b.ReplaceConditions, "replace-conditions", false, "Build the conditions from scratch for each generation.")
	flags.BoolVar(&b.RequestIDInStatus, "request-id-in-status", false, "Put a new request id into the message of the condition.")
	flags.BoolVar(&b.MapOrderInStatus, "map-order-in-status", false, "List the keys of a map in the message of the condition.")
	flags.BoolVar(&b.CounterInStatus, "counter-in-status", false, "Count the reconciles in the message of the condition.")
	flags.BoolVar(&b.FinalizerInCleanup, "finalizer-in-cleanup", false, "Add a second finalizer when the cleanup starts.")
	flags.BoolVar(&b.IgnoreCleanupError, "ignore-cleanup-error", false, "Remove the finalizer although the provider failed.")
	flags.BoolVar(&b.CleanupOnlyOnce, "cleanup-only-once", false, "Take backups that are already gone for an error, so that the cleanup cannot run twice.")
	flags.BoolVar(&b.CreateWithVersion, "create-with-version", false, "Give each new child the resourceVersion of the Database.")
	flags.BoolVar(&b.RecreateProxy, "recreate-proxy", false, "Delete the proxy and create it again, instead of updating it.")
	flags.BoolVar(&b.EnvFromMap, "env-from-map", false, "Build the env of the proxy in the order of a map.")
	flags.BoolVar(&b.ResetReplicas, "reset-replicas", false, "Overwrite the replicas of the proxy, which an autoscaler sets.")
}
