package policy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	celgo "github.com/google/cel-go/cel"
	celtypes "github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"podfit/internal/input/kinds"
)

// compiled is a policy, with its programs once some object has matched it.
type compiled struct {
	*admissionv1.ValidatingAdmissionPolicy
	conditions, validations, messages cel.ConditionEvaluator
}

// Upstream: compilePolicy.
func (p *compiled) compile() error {
	compiler, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return err
	}
	options := cel.OptionalVariableDeclarations{HasParams: p.Spec.ParamKind != nil, HasAuthorizer: true}
	for _, v := range p.Spec.Variables {
		compiler.CompileAndStoreVariable(kinds.Expression{Name: v.Name, Text: v.Expression, Returns: []*celgo.Type{celgo.AnyType, celgo.DynType}}, options, environment.StoredExpressions)
	}
	var conditions, validations, messages []cel.ExpressionAccessor
	for _, c := range p.Spec.MatchConditions {
		conditions = append(conditions, kinds.Expression{Text: c.Expression, Returns: []*celgo.Type{celgo.BoolType}})
	}
	for _, v := range p.Spec.Validations {
		validations = append(validations, kinds.Expression{Text: v.Expression, Returns: []*celgo.Type{celgo.BoolType}})
		messages = append(messages, kinds.Expression{Text: cmp.Or(v.MessageExpression, `""`), Returns: []*celgo.Type{celgo.StringType}})
	}
	all := func(list []cel.ExpressionAccessor) cel.ConditionEvaluator {
		return compiler.CompileCondition(list, options, environment.StoredExpressions)
	}
	p.conditions, p.validations, p.messages = all(conditions), all(validations), all(messages)
	return nil
}

// noRights answers for a user whose rights podfit does not know.
var noRights = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

// Upstream: validator.Validate.
func (p *compiled) evaluate(c *call, params runtime.Object) (message string, denied bool) {
	// What an expression computes can quote the object, and these parts of one can be secret.
	discreet := c.Kind.Is(kinds.Private) || !c.Kind.Decoded() || p.mentions(".env", ".args", ".command", ".annotations")
	failure := func(err error) (string, bool) {
		if message = err.Error(); discreet {
			message = "an expression resulted in an error"
		}
		return message, ptr.Deref(p.Spec.FailurePolicy, admissionv1.Fail) == admissionv1.Fail
	}
	if p.validations == nil {
		if err := p.compile(); err != nil {
			return failure(err)
		}
	}
	ctx, input := context.Background(), c.input()
	run := func(programs cel.ConditionEvaluator) ([]cel.EvaluationResult, error) {
		request := cel.CreateAdmissionRequest(c.attributes, metav1.GroupVersionResource(c.attributes.GetResource()), metav1.GroupVersionKind(input.VersionedKind))
		results, _, err := programs.ForInput(ctx, input, request, cel.OptionalVariableBindings{VersionedParams: params, Authorizer: noRights},
			cel.CreateNamespaceObject(c.Namespace), celconfig.RuntimeCELCostBudget)
		return results, err
	}
	// Upstream: matcher.Match, in which a condition that is false wins over one that fails.
	results, err := run(p.conditions)
	for _, result := range results {
		if result.EvalResult == celtypes.False {
			return "", false
		}
		err = cmp.Or(err, result.Error)
	}
	if err == nil {
		results, err = run(p.validations)
	}
	if err != nil {
		return failure(err)
	}
	for i, result := range results {
		if result.Error != nil {
			if message, denied = failure(result.Error); denied {
				return message, true
			}
		} else if result.EvalResult != celtypes.True {
			computed, v := "", p.Spec.Validations[i]
			if messages, err := run(p.messages); err == nil && !discreet && messages[i].Error == nil {
				computed, _ = messages[i].EvalResult.Value().(string)
			}
			return cmp.Or(oneLine(computed), strings.TrimSpace(v.Message), "failed expression: "+strings.TrimSpace(v.Expression)), true
		}
	}
	return "", false
}

// oneLine is empty for a computed message that the API server would not use.
func oneLine(message string) string {
	if message = strings.TrimSpace(message); strings.Contains(message, "\n") || len(message) > celconfig.MaxEvaluatedMessageExpressionSizeBytes {
		return ""
	}
	return message
}

// mentions reports whether one of the policy's expressions has one of some words.
func (p *compiled) mentions(words ...string) bool {
	has := func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	return slices.ContainsFunc(p.Spec.Variables, func(v admissionv1.Variable) bool { return has(v.Expression) }) ||
		slices.ContainsFunc(p.Spec.MatchConditions, func(c admissionv1.MatchCondition) bool { return has(c.Expression) }) ||
		slices.ContainsFunc(p.Spec.Validations, func(v admissionv1.Validation) bool { return has(v.Expression) || has(v.MessageExpression) })
}
