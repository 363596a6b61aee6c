package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Provider is the URL of the service that keeps the backups.
type Provider string

var errNoBackups = errors.New("404 Not Found: no such backups")

// call reports whether the provider has finished. It answers 202 while it is still working.
func (p Provider) call(ctx context.Context, method string, object client.Object) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprintf("%s/%s", p, client.ObjectKeyFromObject(object)), nil)
	if err != nil {
		return false, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return false, errNoBackups
	}
	if response.StatusCode >= http.StatusBadRequest {
		reason, _ := io.ReadAll(response.Body)
		return false, fmt.Errorf("%s: %s", response.Status, reason)
	}
	return response.StatusCode != http.StatusAccepted, nil
}
