package schedule

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// image is one image and the nodes that have it.
type image struct {
	size  int64
	nodes []int32
}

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

func indexImages(nodes []*cluster.Node) map[string]*image {
	images := map[string]*image{}
	for _, n := range nodes {
		if n.Gone {
			continue
		}
		for _, held := range n.Object.Status.Images {
			for _, name := range held.Names {
				if images[name] == nil {
					images[name] = &image{size: min(held.SizeBytes, quantity.Ceiling)}
				}
				if im := images[name]; len(im.nodes) == 0 || im.nodes[len(im.nodes)-1] != int32(n.Index) {
					im.nodes = append(im.nodes, int32(n.Index))
				}
			}
		}
	}
	return images
}

// imageScores holds ImageLocality's score for each node.
type imageScores struct{ nodes []uint8 }

func (s *imageScores) at(node int) int64 {
	if s == nil {
		return 0
	}
	return int64(s.nodes[node])
}

// imageScoresFor returns nil if no node scores above 0.
func (v *view) imageScoresFor(names []string) *imageScores {
	if v.images == nil {
		v.images = indexImages(v.nodes)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return v.images[name] != nil }) {
		return nil
	}
	const least, mostEach = 23 << 20, 1000 << 20
	return cached(v, v.imageScores, strconv.Itoa(len(names))+strings.Join(names, " "), func() *imageScores {
		sums := make([]int64, len(v.nodes))
		for _, name := range names {
			if im := v.images[name]; im != nil {
				// A rare image counts for less, so that its few nodes do not draw every replica.
				worth := int64(float64(im.size) * (float64(len(im.nodes)) / float64(v.present)))
				for _, node := range im.nodes {
					sums[node] += worth
				}
			}
		}
		most, scores := mostEach*int64(len(names)), make([]uint8, len(sums))
		for i, sum := range sums {
			scores[i] = uint8(100 * (min(max(sum, least), most) - least) / (most - least))
		}
		if slices.Max(scores) == 0 {
			return nil
		}
		return &imageScores{scores}
	})
}
