package custom

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"google.golang.org/protobuf/types/known/structpb"
)

// tree is a decoded JSON object.
type tree = map[string]any

// costLimit is the API server's for one expression.
const costLimit = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.OptionalTypes(), ext.Strings(), ext.Math(), ext.TwoVarComprehensions())
})

// programs has each expression that has been compiled, by its text.
var programs sync.Map

func compile(text string) (cel.Program, error) {
	if known, ok := programs.Load(text); ok {
		return known.(cel.Program), nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, fmt.Errorf("${%s} is not CEL: %s", text, issues.Errors()[0].Message)
	}
	program, err := env.Program(parsed, cel.CostLimit(costLimit))
	if err == nil {
		programs.Store(text, program)
	}
	return program, err
}

// evaluate returns nil for an expression that reads a field which the object does not have.
func evaluate(text string, scope tree) (any, error) {
	program, err := compile(text)
	if err != nil {
		return nil, err
	}
	value, _, err := program.Eval(scope)
	if err != nil && strings.HasPrefix(err.Error(), "no such key") {
		return nil, nil
	}
	var native any
	if err == nil {
		native, err = value.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	}
	if err != nil {
		// The library's message can quote a value.
		return nil, fmt.Errorf("${%s} cannot be worked out from its fields", strings.Join(strings.Fields(text), " "))
	}
	return withoutNulls(native.(*structpb.Value).AsInterface()), nil
}

// withoutNulls drops the fields that are null. To a merge, those would remove what an earlier layer has set.
func withoutNulls(value any) any {
	filled, _ := walk(value, func(text string) (any, error) { return text, nil }) // it cannot fail
	return filled
}

// fill returns a template with each expression replaced by its value, and without the fields and items that have none.
func fill(template any, scope tree) (any, error) {
	return walk(template, func(text string) (any, error) {
		if inner, ok := expressionIn(text); ok {
			return evaluate(inner, scope)
		}
		return text, nil
	})
}

func expressionIn(text string) (inner string, ok bool) {
	inner, opened := strings.CutPrefix(strings.TrimSpace(text), "${")
	inner, closed := strings.CutSuffix(inner, "}")
	return inner, opened && closed
}

func walk(value any, replace func(string) (any, error)) (any, error) {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		items := []any{}
		for _, item := range value {
			if item, err := walk(item, replace); err != nil {
				return nil, err
			} else if item != nil {
				items = append(items, item)
			}
		}
		return items, nil
	case tree:
		fields := tree{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if field, err := walk(value[name], replace); err != nil {
				return nil, err
			} else if field != nil {
				fields[name] = field
			}
		}
		// A field that is written as {} means something. One that has lost all it had does not.
		if len(fields) == 0 && len(value) > 0 {
			return nil, nil
		}
		return fields, nil
	}
	return value, nil
}
