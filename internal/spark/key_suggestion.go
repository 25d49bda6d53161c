package spark

import (
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
)

const (
	// A key within typoDistance edits of a known one may be a typo of it. Within hintDistance it still gets a suggestion.
	typoDistance = 2
	hintDistance = 3
)

// keySuggestion is the known key that an unknown one resembles, if any.
type keySuggestion struct {
	key    string
	isTypo bool // If false, the unknown key may be a valid setting that the catalogue lacks.
}

// keyIndex indexes the known keys for similarity search. It is built on first use, because most configurations need none.
type keyIndex struct {
	keysByLength    map[int][]indexedKey
	knownWords      map[string]bool
	suggestionCache sync.Map // Maps a key to its keySuggestion, because a plan validates each resource several times.
}

type indexedKey struct {
	key, normalized string
	bigrams         bigramSet
}

var getKeyIndex = sync.OnceValue(loadKeyIndex)

func loadKeyIndex() *keyIndex {
	return buildKeyIndex(slices.Sorted(maps.Keys(getCatalogue().settings)))
}

func buildKeyIndex(keys []string) *keyIndex {
	index := &keyIndex{keysByLength: map[int][]indexedKey{}, knownWords: map[string]bool{}}
	for _, key := range keys {
		normalized := normalizeKey(key)
		index.keysByLength[len(normalized)] = append(index.keysByLength[len(normalized)], indexedKey{key, normalized, hashBigrams(normalized)})
		for _, word := range splitWords(key) {
			index.knownWords[word] = true
		}
	}
	return index
}

// normalizeKey removes the most common differences: letter case and separators.
func normalizeKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// bigramSet is a bit set of the hashed bigrams of a key. One edit adds at most two bigrams, which excludes most
// candidates before their edit distance is computed.
type bigramSet [4]uint64

func hashBigrams(text string) (set bigramSet) {
	for i := 1; i < len(text); i++ {
		hash := text[i-1]*37 + text[i]
		set[hash/64] |= 1 << (hash % 64)
	}
	return set
}

func (p bigramSet) countDifference(other bigramSet) (count int) {
	for i := range p {
		count += bits.OnesCount64(p[i] &^ other[i])
	}
	return count
}

func suggestKey(key string) keySuggestion {
	index := getKeyIndex()
	if cached, isCached := index.suggestionCache.Load(key); isCached {
		return cached.(keySuggestion)
	}
	suggestion := getCatalogue().findPrefixTypo(key)
	if suggestion.key == "" {
		suggestion = index.findNearestKey(key)
	}
	index.suggestionCache.Store(key, suggestion)
	return suggestion
}

// findPrefixTypo finds a key that lacks "spark.", or has the wrong letter case in an open prefix.
func (c *catalogue) findPrefixTypo(key string) keySuggestion {
	for _, extraPrefix := range []string{"", "-D"} {
		trimmedKey := strings.TrimPrefix(key, extraPrefix)
		for _, candidate := range []string{trimmedKey, propertyPrefix + trimmedKey} {
			if c.settings[candidate] != nil && strings.Contains(trimmedKey, ".") {
				return keySuggestion{candidate, true}
			}
		}
	}
	for _, prefix := range c.openPrefixes {
		if len(key) > len(prefix) && strings.EqualFold(key[:len(prefix)], prefix) {
			return keySuggestion{prefix + key[len(prefix):], true}
		}
	}
	return keySuggestion{}
}

func (index *keyIndex) findNearestKey(key string) keySuggestion {
	normalized := normalizeKey(key)
	bigrams := hashBigrams(normalized)
	// Short names are all close to one another.
	maxDistance := min(hintDistance, len(normalized)/5)
	var best keySuggestion
	bestRank := 0
	for length := len(normalized) - maxDistance; length <= len(normalized)+maxDistance; length++ {
		for _, candidate := range index.keysByLength[length] {
			if bigrams.countDifference(candidate.bigrams) > 2*maxDistance || candidate.bigrams.countDifference(bigrams) > 2*maxDistance {
				continue
			}
			// The library's MaxCost would save little, and can report too small a distance.
			distance := levenshtein.Distance(normalized, candidate.normalized, nil)
			if distance > maxDistance {
				continue
			}
			// Rank by typo first, then by distance, then by having the same style (property or variable).
			suggestion := keySuggestion{candidate.key, index.isTypo(key, candidate.key, distance)}
			rank := 2 * (1 + hintDistance - distance)
			if suggestion.isTypo {
				rank += 100
			}
			if strings.Contains(key, ".") == isProperty(candidate.key) {
				rank++
			}
			if rank > bestRank {
				best, bestRank = suggestion, rank
			}
		}
	}
	return best
}

// isTypo distinguishes a typo of candidate from a related key, such as minSize and maxSize, or CPU and GPU.
func (index *keyIndex) isTypo(key, candidate string, distance int) bool {
	// Many properties have a variable of the same name.
	isUpperCaseVariable := isVariableName(key) && key == strings.ToUpper(key)
	isOtherStyle := isProperty(key) && !isProperty(candidate) || isProperty(candidate) && isUpperCaseVariable
	if distance > typoDistance || isOtherStyle || extractDigits(key) != extractDigits(candidate) {
		return false
	}
	if distance == 0 {
		return true
	}
	keyWords, candidateWords := splitWords(key), splitWords(candidate)
	for len(keyWords) > 0 && len(candidateWords) > 0 && keyWords[0] == candidateWords[0] {
		keyWords, candidateWords = keyWords[1:], candidateWords[1:]
	}
	for len(keyWords) > 0 && len(candidateWords) > 0 && keyWords[len(keyWords)-1] == candidateWords[len(candidateWords)-1] {
		keyWords, candidateWords = keyWords[:len(keyWords)-1], candidateWords[:len(candidateWords)-1]
	}
	keyPart, candidatePart := strings.Join(keyWords, ""), strings.Join(candidateWords, "")
	switch {
	case keyPart == "" || candidatePart == "":
		return false
	case strings.TrimRight(keyPart, "sd") == strings.TrimRight(candidatePart, "sd") && len(candidatePart) > 3:
		return true // core for cores, enable for enabled
	case !slices.ContainsFunc(keyWords, func(word string) bool { return !index.knownWords[word] }):
		return false
	case slices.Equal(slices.Sorted(slices.Values([]byte(keyPart))), slices.Sorted(slices.Values([]byte(candidatePart)))):
		return true // The letters are transposed.
	}
	return len(candidatePart) >= 4*distance
}

func extractDigits(key string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, key)
}
