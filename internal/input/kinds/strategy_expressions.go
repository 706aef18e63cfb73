package kinds

import (
	"strings"

	celgo "github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	policy "k8s.io/kubernetes/pkg/apis/admissionregistration"
)

// Expression is what Kubernetes' CEL library compiles.
type Expression struct {
	Name, Text string
	Returns    []*celgo.Type
}

func (e Expression) GetName() string            { return e.Name }
func (e Expression) GetExpression() string      { return e.Text }
func (e Expression) ReturnTypes() []*celgo.Type { return e.Returns }

// expressions compiles a policy's CEL, unless the cluster has the policy as it is.
func (f *faults) expressions(path *field.Path, spec *policy.ValidatingAdmissionPolicySpec, old *policy.ValidatingAdmissionPolicy) {
	if old != nil && equality.Semantic.DeepEqual(spec, &old.Spec) {
		return
	}
	compiler, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		f.add(field.InternalError(path, err))
		return
	}
	options := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	check := func(at *field.Path, result cel.CompilationResult) {
		if result.Error != nil {
			f.invalid(at, strings.TrimSpace(result.ExpressionAccessor.GetExpression()), result.Error.Detail)
		}
	}
	compile := func(at *field.Path, text string, returns ...*celgo.Type) {
		check(at, compiler.CompileCELExpression(Expression{Text: text, Returns: returns}, options, environment.StoredExpressions))
	}
	// Conditions come first, since they may not use variables.
	for i, c := range spec.MatchConditions {
		compile(path.Child("matchConditions").Index(i).Child("expression"), c.Expression, celgo.BoolType)
	}
	for i, v := range spec.Variables {
		at, variable := path.Child("variables").Index(i), Expression{v.Name, v.Expression, []*celgo.Type{celgo.AnyType, celgo.DynType}}
		f.invalid(at.Child("name"), v.Name, content.IsCIdentifier(v.Name)...)
		check(at.Child("expression"), compiler.CompileAndStoreVariable(variable, options, environment.StoredExpressions))
	}
	for i, v := range spec.Validations {
		compile(path.Child("validations").Index(i).Child("expression"), v.Expression, celgo.BoolType)
		if v.MessageExpression != "" {
			compile(path.Child("validations").Index(i).Child("messageExpression"), v.MessageExpression, celgo.StringType)
		}
	}
	for i, a := range spec.AuditAnnotations {
		compile(path.Child("auditAnnotations").Index(i).Child("valueExpression"), a.ValueExpression, celgo.StringType, celgo.NullType)
	}
}
