package policy

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// outsider is a webhook, or a mutating policy's binding. podfit can tell which requests it sees, and not what it makes of them.
type outsider struct {
	ref     diag.Ref
	match   *admissionv1.MatchResources
	mutates bool
	// policy is what a binding binds.
	policy string
}

// followed are the webhooks whose work podfit follows in another way.
var followed = []string{"sidecar-injector.istio.io", "linkerd-proxy-injector.linkerd.io", "vpa.k8s.io"}

func (p *Policies) putOutsider(o *object.Other) {
	var read struct {
		Webhooks []admissionv1.ValidatingWebhook `json:"webhooks"`
		Spec     struct {
			MatchConstraints *admissionv1.MatchResources `json:"matchConstraints"`
			Mutations        stdjson.RawMessage          `json:"mutations"`
			PolicyName       string                      `json:"policyName"`
			MatchResources   *admissionv1.MatchResources `json:"matchResources"`
		} `json:"spec"`
	}
	if json.Unmarshal(o.JSON, &read) != nil {
		return
	}
	ref, mutates := diag.Ref{Kind: o.Kind, Name: o.Name}, strings.HasPrefix(o.Kind, "Mutating")
	switch spec := &read.Spec; {
	case spec.PolicyName != "":
		p.outsiders = append(p.outsiders, outsider{diag.Ref{Kind: "MutatingAdmissionPolicy", Name: spec.PolicyName}, spec.MatchResources, mutates, spec.PolicyName})
	case bytes.Contains(spec.Mutations, []byte("spec")):
		p.mutating[o.Name] = spec.MatchConstraints
	case o.UID == "": // a new webhook's server is not running yet
		return
	}
	for _, hook := range read.Webhooks {
		match := &admissionv1.MatchResources{NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, MatchPolicy: hook.MatchPolicy}
		for _, rule := range hook.Rules {
			match.ResourceRules = append(match.ResourceRules, admissionv1.NamedRuleWithOperations{RuleWithOperations: rule})
		}
		if len(hook.Rules) > 0 && !slices.ContainsFunc(followed, func(name string) bool { return strings.HasSuffix(hook.Name, name) }) {
			p.outsiders = append(p.outsiders, outsider{ref: ref, match: match, mutates: mutates})
		}
	}
}

// doubtOutsiders names one that may refuse the object, or change its pods.
func (p *Policies) doubtOutsiders(c *call) string {
	for _, o := range p.outsiders {
		constraints := p.mutating[o.policy]
		switch {
		case o.policy != "" && (constraints == nil || !c.matches(constraints)), !c.matches(o.match):
		case !o.mutates:
			return fmt.Sprintf("%s may refuse it", o.ref)
		case c.Kind.PodSpec != "":
			return fmt.Sprintf("%s may change the size of its pods, or where they can go", o.ref)
		}
	}
	return ""
}
