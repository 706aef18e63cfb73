package kinds

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"podfit/internal/kubeversion"
)

// fieldsSince has the fields of the library's types that the oldest release lacks, by their type and name in JSON.
// A feature gate cannot hide them: an API server that lacks one refuses it as unknown.
var fieldsSince = map[string]kubeversion.Minor{
	"PodSecurityContext.seLinuxChangePolicy": 32, "PodSpec.resources": 32,
	"CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds": 33, "HPAScalingRules.tolerance": 33, "Lifecycle.stopSignal": 33,

	"Container.restartPolicyRules": 34, "EnvVarSource.fileKeyRef": 34, "EphemeralContainerCommon.restartPolicyRules": 34,
	"PodSpec.hostnameOverride": 34, "VolumeProjection.podCertificate": 34,

	"PodCertificateProjection.userAnnotations": 35,
	"PodSpec.schedulingGroup":                  36,

	"ClusterTrustBundleProjection.user": 37, "ConfigMapVolumeSource.defaultUser": 37, "DownwardAPIVolumeFile.user": 37,
	"DownwardAPIVolumeSource.defaultUser": 37, "EmptyDirVolumeSource.mode": 37, "GRPCAction.mode": 37, "HTTPGetAction.protocol": 37,
	"JobSpec.scheduling": 37, "KeyToPath.user": 37, "NodeSpec.podPreemptionPolicy": 37, "PodCertificateProjection.user": 37,
	"PersistentVolumeClaimStatus.healthStatus": 37,
	"PodSpec.evictionResponders":               37, "ProjectedVolumeSource.defaultUser": 37, "SecretVolumeSource.defaultUser": 37,
	"ServiceAccountTokenProjection.user": 37, "VolumeMount.bindMountOptions": 37,

	"CSIDriverSpec.serviceAccountTokenInSecrets": 35, "CSIDriverSpec.preventPodSchedulingIfMissing": 36,
	"BasicDevice.nodeAllocatableResources": 37, "Device.nodeAllocatableResources": 37, "DeviceCounterConsumption.compatibilityGroups": 37,
	"DeviceRequest.derivedAttributes": 37, "DeviceSubRequest.derivedAttributes": 37, "ExactDeviceRequest.derivedAttributes": 37,
	"ResourceSliceSpec.partitionTypeAttribute": 37, "ResourceSliceSpec.skipNodeOperations": 37,
}

// FieldSince returns the first release in which a type has a field, or 0 if it has had it in all that podfit knows.
func FieldSince(t reflect.Type, name string) kubeversion.Minor { return fieldsSince[t.Name()+"."+name] }

// LaterField is a field that is set, and that only later releases have.
type LaterField struct {
	Path  string
	Since kubeversion.Minor
}

// LaterFields lists the fields of an object that a release does not know.
func LaterFields(obj Object, release kubeversion.Minor) []LaterField {
	return laterIn(reflect.ValueOf(obj), "", release.Nearest())
}

func laterIn(v reflect.Value, path string, release kubeversion.Minor) (found []LaterField) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			found = append(found, laterIn(v.Index(i), fmt.Sprintf("%s[%d]", path, i), release)...)
		}
	case reflect.Struct:
		for _, lead := range leadsOf(v.Type()) {
			// An object's own status is not sent.
			if value := v.Field(lead.index); !value.IsZero() && (path != "" || lead.name != "status") {
				at := strings.Trim(path+"."+lead.name, ".")
				if lead.since > release {
					found = append(found, LaterField{at, lead.since})
				} else {
					found = append(found, laterIn(value, at, release)...)
				}
			}
		}
	}
	return found
}

// lead is a struct's field that is in fieldsSince, or has one within it. Its name is empty if it is inlined.
type lead struct {
	index int
	name  string
	since kubeversion.Minor
}

// leads maps a struct type to the result of leadsOf.
var leads sync.Map

func leadsOf(t reflect.Type) []lead {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || !strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
		return nil
	}
	if known, ok := leads.Load(t); ok {
		return known.([]lead)
	}
	var found []lead
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if since := FieldSince(t, name); since > 0 || len(leadsOf(f.Type)) > 0 {
			found = append(found, lead{f.Index[0], name, since})
		}
	}
	leads.Store(t, found)
	return found
}
