package schedule

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

func imagesOf(spec *corev1.PodSpec, volumesCount bool) (names []string) {
	for _, c := range object.Containers(spec) {
		names = append(names, c.Image)
	}
	for i := range spec.Volumes {
		if source := spec.Volumes[i].Image; source != nil && volumesCount {
			names = append(names, source.Reference)
		}
	}
	for i, name := range names {
		if strings.LastIndex(name, ":") <= strings.LastIndex(name, "/") {
			names[i] += ":latest"
		}
	}
	return names
}

// imageScores holds ImageLocality's score for each node.
type imageScores struct {
	nodes []uint8
	most  uint8
}

func (s *imageScores) at(node int) int64 {
	if s == nil {
		return 0
	}
	return int64(s.nodes[node])
}

// imageIndex finds the nodes that have an image, those that are gone included.
type imageIndex struct {
	// nodes are those that it covers.
	nodes  []*cluster.Node
	ids    map[string]int32
	images []image
	copies []imageCopy
}

type image struct {
	// last is its newest copy, or -1. No copy is larger than largest.
	last, copies int32
	largest      int64
}

// imageCopy is an image on one node. earlier is the copy before it, or -1.
type imageCopy struct {
	image, node, earlier int32
	size                 int64
}

// follow takes out the nodes that an undo has, and adds the new ones.
func (x *imageIndex) follow(nodes []*cluster.Node) {
	kept := min(len(x.nodes), len(nodes))
	for kept > 0 && x.nodes[kept-1] != nodes[kept-1] {
		kept--
	}
	for last := len(x.copies) - 1; last >= 0 && int(x.copies[last].node) >= kept; last-- {
		im := &x.images[x.copies[last].image]
		im.last, im.copies, x.copies = x.copies[last].earlier, im.copies-1, x.copies[:last]
	}
	x.nodes = append(x.nodes[:kept], nodes[kept:]...)
	more := 0
	for _, n := range nodes[kept:] {
		more += len(n.Object.Status.Images)
	}
	x.copies = slices.Grow(x.copies, more)
	for _, n := range nodes[kept:] {
		for _, held := range n.Object.Status.Images {
			for _, name := range held.Names {
				x.add(name, int32(n.Index), min(held.SizeBytes, quantity.Ceiling))
			}
		}
	}
}

func (x *imageIndex) add(name string, node int32, size int64) {
	id, known := x.ids[name]
	if !known {
		if x.ids == nil {
			x.ids = map[string]int32{}
		}
		id, x.images = int32(len(x.images)), append(x.images, image{last: -1})
		x.ids[name] = id
	}
	if im := &x.images[id]; im.last < 0 || x.copies[im.last].node != node {
		x.copies = append(x.copies, imageCopy{id, node, im.last, size})
		im.last, im.copies, im.largest = int32(len(x.copies)-1), im.copies+1, max(im.largest, size)
	}
}

// present yields an image's copies on the nodes that are not gone, from the last node to the first.
func (x *imageIndex) present(name string) iter.Seq[imageCopy] {
	return func(yield func(imageCopy) bool) {
		id, known := x.ids[name]
		if !known {
			return
		}
		for at := x.images[id].last; at >= 0; at = x.copies[at].earlier {
			if c := x.copies[at]; !x.nodes[c.node].Gone && !yield(c) {
				return
			}
		}
	}
}

// worth is what an image counts for. A rare one counts for less, so that its few nodes do not draw every replica.
// Upstream: scaledImageScore in the ImageLocality plugin.
func worth(size int64, holders, nodes int) int64 {
	return int64(float64(size) * (float64(holders) / float64(nodes)))
}

// A node scores 0 up to leastWorth, and 100 from mostWorthEach for each of the pod's images.
const leastWorth, mostWorthEach = 23 << 20, 1000 << 20

// imageScores returns nil if no node scores above 0.
func (s *session) imageScores() *imageScores {
	if !s.hasImages {
		s.pulled.follow(s.view.nodes)
		s.images, s.hasImages = s.view.imageScoresFor(&s.pulled, s.member.class), true
	}
	return s.images
}

func (v *view) imageScoresFor(x *imageIndex, c *class) *imageScores {
	names := c.images
	if c.knownImages != len(x.images) {
		c.pulled, c.knownImages = nil, len(x.images)
		for _, name := range names {
			if id, known := x.ids[name]; known {
				c.pulled = append(c.pulled, id)
			}
		}
	}
	var most int64
	for _, id := range c.pulled {
		if v.present > 0 {
			most += worth(x.images[id].largest, min(int(x.images[id].copies), v.present), v.present)
			most = min(most, quantity.Ceiling)
		}
	}
	if most <= leastWorth {
		return nil
	}
	key := strconv.Itoa(len(names)) + strings.Join(names, " ")
	scores, known := v.imageScores[key]
	if !known {
		if len(v.imageScores)*len(v.nodes) > maxCachedCells {
			clear(v.imageScores)
		}
		scores = v.scoreImages(x, names)
		v.imageScores[key] = scores
	}
	return scores
}

func (v *view) scoreImages(x *imageIndex, names []string) *imageScores {
	v.sums = append(v.sums[:0], make([]int64, len(v.nodes))...)
	for _, name := range names {
		holders, size := 0, int64(0) // the first node to have an image says how large it is
		for c := range x.present(name) {
			holders, size = holders+1, c.size
		}
		each := worth(size, holders, v.present)
		for c := range x.present(name) {
			v.sums[c.node] += each
		}
	}
	most, scores := mostWorthEach*int64(len(names)), make([]uint8, len(v.sums))
	for i, sum := range v.sums {
		if sum > leastWorth {
			scores[i] = uint8(100 * (min(sum, most) - leastWorth) / (most - leastWorth))
		}
	}
	if most := slices.Max(scores); most > 0 {
		return &imageScores{scores, most}
	}
	return nil
}
