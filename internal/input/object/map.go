package object

import "reflect"

// Map returns a Set with what change makes of each object but the pods and the configurations.
// It may alter the Source that it is given, but not the object. Nil leaves the object out.
func (s *Set) Map(change func(*Source, Object) Object) *Set {
	next := *s
	for _, index := range lists {
		reflect.ValueOf(&next).Elem().Field(index).SetZero()
		into := next.list(index)
		s.list(index).each(func(src *Source, obj Object) {
			own := *src
			if changed := change(&own, obj); changed != nil {
				into.put(changed, own)
			}
		})
	}
	return &next
}
