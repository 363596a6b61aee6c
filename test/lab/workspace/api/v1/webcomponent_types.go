// +groupName=web.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebComponentSpec is the desired state of a WebComponent.
type WebComponentSpec struct {
	// Where the browser fetches the component's module.
	ModuleURI string `json:"moduleUri"`

	// Whether the module is fetched before it is first shown.
	// +kubebuilder:default=true
	Preload bool `json:"preload,omitempty"`

	// The part of the page that shows the component.
	// +kubebuilder:validation:Enum=header;main;footer
	// +kubebuilder:default=main
	Placement string `json:"placement,omitempty"`
}

// WebComponentStatus is the observed state of a WebComponent.
type WebComponentStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WebComponent is a part of a page, loaded from its own module.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type WebComponent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WebComponentSpec   `json:"spec,omitempty"`
	Status WebComponentStatus `json:"status,omitempty"`
}
