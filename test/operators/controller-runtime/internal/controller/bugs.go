package controller

import "flag"

// Bugs switches on mistakes that real operators have made. The zero value is a correct operator.
// To add a bug, add a field, give it a flag below, and read it where the reconciler goes wrong.
type Bugs struct {
	FinalizerToStatus bool
	UpdateWholeObject bool
	ClaimBeforePod    bool
}

// BindFlags gives each bug a flag.
func (b *Bugs) BindFlags(flags *flag.FlagSet) {
	flags.BoolVar(&b.FinalizerToStatus, "finalizer-to-status", false, "Add the finalizer in memory, and write only the status.")
	flags.BoolVar(&b.UpdateWholeObject, "update-whole-object", false, "Add the finalizer with Update, which leaves out preload: false.")
	flags.BoolVar(&b.ClaimBeforePod, "claim-before-pod", false, "Wait for the claim to go before deleting the Pod that uses it.")
}
