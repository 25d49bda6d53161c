package simulator

import (
	"maps"
	"math/rand/v2"
	"slices"
)

type variantPair [2]Variant

// ListPairwiseDialects returns a short, fixed list of dialects in which every pair of variants of different VariantGroups occurs.
func ListPairwiseDialects() []Dialect { return BuildPairwiseDialects(VariantGroups) }

// BuildPairwiseDialects is ListPairwiseDialects for any open points.
func BuildPairwiseDialects(groups [][]Variant) []Dialect {
	uncovered := map[variantPair]bool{}
	for i, variants := range groups {
		for _, first := range variants {
			for _, second := range slices.Concat(groups[i+1:]...) {
				uncovered[variantPair{first, second}] = true
				uncovered[variantPair{second, first}] = true
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	var dialects []Dialect
	for len(uncovered) > 0 {
		dialect := findBestDialect(random, groups, uncovered)
		pairCount := len(uncovered)
		maps.DeleteFunc(uncovered, func(pair variantPair, _ bool) bool { return dialect.HasVariant(pair[0]) && dialect.HasVariant(pair[1]) })
		if len(uncovered) < pairCount {
			dialects = append(dialects, dialect)
		}
	}
	return dialects
}

// findBestDialect improves several random dialects by hill climbing, and returns the one that covers the most pairs.
func findBestDialect(random *rand.Rand, groups [][]Variant, uncovered map[variantPair]bool) Dialect {
	const candidateCount = 20
	var best Dialect
	bestCount := -1
	for range candidateCount {
		candidate := make(Dialect, len(groups))
		for i, variants := range groups {
			candidate[i] = variants[random.IntN(len(variants))]
		}
		for _, i := range random.Perm(len(groups)) {
			for _, variant := range groups[i] {
				if candidate.countPairsWith(variant, uncovered) > candidate.countPairsWith(candidate[i], uncovered) {
					candidate[i] = variant
				}
			}
		}
		count := 0
		for _, variant := range candidate {
			count += candidate.countPairsWith(variant, uncovered)
		}
		if count > bestCount {
			best, bestCount = candidate, count
		}
	}
	return best
}

func (d Dialect) countPairsWith(variant Variant, pairs map[variantPair]bool) (count int) {
	for _, other := range d {
		if pairs[variantPair{variant, other}] {
			count++
		}
	}
	return count
}
