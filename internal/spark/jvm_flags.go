package spark

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
)

var (
	//go:embed catalogue/jvm_flags.tsv
	jvmFlagRows string

	getJVMFlags      = sync.OnceValue(loadJVMFlags)
	listJVMFlagNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(getJVMFlags())) })
)

// jvmFlag is an -XX flag of HotSpot 8 or 17. Other JVMs have further flags, so an unlisted flag is not an error.
type jvmFlag struct {
	valueType    string // bool, integer, double or string.
	isInJava8    bool
	isInJava17   bool
	unlockOption string // The flag that must be enabled before this one, if any.
}

func loadJVMFlags() map[string]jvmFlag {
	const nameColumn, typeColumn, javaColumn, unlockColumn = 0, 1, 2, 3
	flags := map[string]jvmFlag{}
	for r := range parseRows(jvmFlagRows) {
		flags[r[nameColumn]] = jvmFlag{
			valueType:    r[typeColumn],
			isInJava8:    containsWord(r[javaColumn], "8"),
			isInJava17:   containsWord(r[javaColumn], "17"),
			unlockOption: r[unlockColumn],
		}
	}
	return flags
}

// findMisspelledName returns the candidate that name is a typo of, or "". A longer name may have more wrong letters.
func findMisspelledName(name string, candidates []string) string {
	const lettersPerEdit = 7
	bestDistance := min(typoDistance, len(name)/lettersPerEdit) + 1
	bestCandidate := ""
	lowerName := strings.ToLower(name)
	bigrams := hashBigrams(lowerName)
	for _, candidate := range candidates {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= bestDistance {
			continue
		}
		lowerCandidate := strings.ToLower(candidate)
		if bigrams.countDifference(hashBigrams(lowerCandidate)) > 2*typoDistance {
			continue
		}
		if distance := levenshtein.Distance(lowerName, lowerCandidate, nil); distance < bestDistance {
			bestDistance, bestCandidate = distance, candidate
		}
	}
	return bestCandidate
}
