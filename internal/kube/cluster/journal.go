package cluster

// journal has the ways back to the open checkpoints.
type journal struct {
	// A nil step stands for the last of states.
	steps  stack[func()]
	states stack[earlierState]
	// mark is where the steps of the innermost checkpoint begin.
	checkpoints, mark int
	undoing           bool
}

type earlierState struct {
	pod *Pod
	State
}

// record notes a pod's earlier state. One that is made and placed at once goes back in one step.
func (j *journal) record(p *Pod, before *State) {
	if j.checkpoints > 0 && (j.steps.size == j.mark || *j.steps.top() != nil || j.states.top().pod != p) {
		j.steps.push(nil)
		j.states.push(earlierState{p, *before})
	}
}

// Checkpoint returns a function that undoes every change made from now on.
// Checkpoints nest, and each must be undone once, innermost first.
func (c *Cluster) Checkpoint() (undo func()) {
	mark, outer, depth := c.steps.size, c.mark, c.checkpoints
	c.mark, c.checkpoints = mark, depth+1
	return func() {
		c.checkpoints, c.undoing = 0, true // the steps back are not themselves recorded
		for c.steps.size > mark {
			if step := c.steps.pop(); step != nil {
				step()
			} else {
				last := c.states.pop()
				c.Set(last.pod, last.State)
			}
		}
		c.mark, c.checkpoints, c.undoing = outer, depth, false
	}
}

// Keep ends the only open checkpoint, in place of its undo.
func (c *Cluster) Keep() { c.journal = journal{} }

// Undoing reports whether the change in hand is a step back. A watcher whose state
// depends on the order of events ignores those, and records its own with OnUndo.
func (c *Cluster) Undoing() bool { return c.undoing }

// OnUndo lets state that is kept outside the ledger take part in a checkpoint.
func (c *Cluster) OnUndo(step func()) {
	if c.checkpoints > 0 {
		c.steps.push(step)
	}
}

// Assign sets *field to value, in a way that a checkpoint undoes.
func Assign[T any](c *Cluster, field *T, value T) {
	if c.checkpoints > 0 {
		before := *field
		c.OnUndo(func() { *field = before })
	}
	*field = value
}

// Put sets a map's entry, in a way that a checkpoint undoes.
func Put[K comparable, V any](c *Cluster, m map[K]V, key K, value V) {
	keep(c, m, key)
	m[key] = value
}

// Remove deletes a map's entry, in a way that a checkpoint undoes.
func Remove[K comparable, V any](c *Cluster, m map[K]V, key K) {
	keep(c, m, key)
	delete(m, key)
}

func keep[K comparable, V any](c *Cluster, m map[K]V, key K) {
	if c.checkpoints == 0 {
		return
	}
	if before, had := m[key]; had {
		c.OnUndo(func() { m[key] = before })
	} else {
		c.OnUndo(func() { delete(m, key) })
	}
}

// stack grows by pages, and so leaves no garbage.
type stack[T any] struct {
	pages []*[pageSize]T
	size  int
}

func (s *stack[T]) top() *T { return &s.pages[(s.size-1)/pageSize][(s.size-1)%pageSize] }

func (s *stack[T]) push(item T) {
	if s.size == len(s.pages)*pageSize {
		s.pages = append(s.pages, new([pageSize]T))
	}
	s.size++
	*s.top() = item
}

func (s *stack[T]) pop() (item T) {
	item, *s.top() = *s.top(), item
	s.size--
	return item
}
