package object

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
)

// Item is one object and where it was read.
type Item[T any] struct {
	Source
	Obj *T
}

// List has the objects of one kind, in input order.
type List[T any] []Item[T]

// list is a *List of any kind.
type list interface {
	holds() reflect.Type
	put(Object, Source)
	grow(int)
	each(func(*Source, Object))
}

func (*List[T]) holds() reflect.Type { return reflect.TypeFor[*T]() }

func (l *List[T]) put(obj Object, src Source) { *l = append(*l, Item[T]{src, any(obj).(*T)}) }

func (l *List[T]) grow(more int) { *l = slices.Grow(*l, more) }

func (l *List[T]) each(visit func(*Source, Object)) {
	for i := range *l {
		visit(&(*l)[i].Source, any((*l)[i].Obj).(Object))
	}
}

// lists has the index of each of Set's Lists, and listOf finds it by the type of its objects.
var lists, listOf = func() (all []int, byType map[reflect.Type]int) {
	byType = map[reflect.Type]int{}
	for f := range reflect.TypeFor[Set]().Fields() {
		if l, ok := reflect.New(f.Type).Interface().(list); ok {
			all, byType[l.holds()] = append(all, f.Index[0]), f.Index[0]
		}
	}
	return all, byType
}()

func (s *Set) list(index int) list {
	return reflect.ValueOf(s).Elem().Field(index).Addr().Interface().(list)
}

// Reserve makes room for entries that are about to be Put. Growing the lists instead leaves several times their size as garbage.
func (s *Set) Reserve(groups ...[]*Entry) {
	counts, pods := map[*kinds.Kind]int{}, 0
	for _, entries := range groups {
		for _, e := range entries {
			if e.Pod != nil {
				pods++
			} else {
				counts[e.Kind]++
			}
		}
	}
	s.Pods = slices.Grow(s.Pods, pods)
	for k, count := range counts {
		if !k.Decoded() {
			continue
		}
		if index, listed := listOf[reflect.TypeOf(k.New())]; listed {
			s.list(index).grow(count)
		}
	}
}

// Share gives the set another's list of one kind. Neither may add to it then.
func (s *Set) Share(k *kinds.Kind, with *Set) {
	index := listOf[reflect.TypeOf(k.New())]
	reflect.ValueOf(s).Elem().Field(index).Set(reflect.ValueOf(with).Elem().Field(index))
}

// Put adds an entry to a Set that is being built, without the metadata that only merging needs.
func (s *Set) Put(e *Entry) {
	if e.Pod != nil {
		s.Pods = append(s.Pods, e.Pod)
		return
	}
	switch o := e.Obj.(type) {
	case *kubeletv1beta1.KubeletConfiguration:
		s.Kubelet = &Item[kubeletv1beta1.KubeletConfiguration]{*e.Source, o}
	case *schedulerv1.KubeSchedulerConfiguration:
		s.Scheduler = &Item[schedulerv1.KubeSchedulerConfiguration]{*e.Source, o}
	default:
		trimMeta(o.(metav1.Object))
		s.list(listOf[reflect.TypeOf(o)]).put(o, *e.Source)
	}
}

// Each visits every object but the pods and the configurations.
func (s *Set) Each(visit func(*Source, metav1.Object)) {
	for _, index := range lists {
		s.list(index).each(func(src *Source, obj Object) { visit(src, obj.(metav1.Object)) })
	}
}

// EachWorkload visits each workload with its pod spec, owners before what they own.
func (s *Set) EachWorkload(visit func(diag.Ref, metav1.Object, *corev1.PodSpec)) {
	s.Each(func(src *Source, obj metav1.Object) {
		if t := kinds.Template(obj.(Object)); t != nil {
			visit(src.Ref, obj, &t.Spec)
		}
	})
}
