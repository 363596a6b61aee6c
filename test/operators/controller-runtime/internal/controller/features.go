package controller

import (
	"flag"
	"time"
)

// Features are correct behaviours that only some tests need.
type Features struct {
	Proxy  bool
	Events bool
	Resync time.Duration
}

// BindFlags gives each feature a flag.
func (f *Features) BindFlags(flags *flag.FlagSet) {
	flags.BoolVar(&f.Proxy, "proxy", false, "Give each Database a Deployment.")
	flags.BoolVar(&f.Events, "events", false, "Report a failed cleanup in a Warning Event.")
	flags.DurationVar(&f.Resync, "resync", 0, "Reconcile each Database this often.")
}
