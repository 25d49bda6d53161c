package spark

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed catalogue/spark.tsv
	generatedRows string
	//go:embed catalogue/supplement.tsv
	supplementRows string
	//go:embed catalogue/formats.tsv
	formatRows string

	getCatalogue = sync.OnceValue(loadCatalogue)
)

// catalogue contains every known setting. supplement.tsv documents the columns.
type catalogue struct {
	settings     map[string]*catalogueEntry
	legacyNames  map[string][]string
	openPrefixes []string
	releases     []Version // The releases whose jars were read, oldest first, without patch numbers.
}

// catalogueEntry is the catalogue entry of one key.
type catalogueEntry struct {
	definitions                []definition // One for each distinct grammar, oldest release first.
	defaults                   []string
	since, deprecated, removed Version
	valueAfterRemoval          string // The only value that Spark accepts from the removed version on.
	replacement                string
	format                     *textFormat // Nil unless formats.tsv lists the key.
	choices                    []string    // The format's keywords or built-in classes.
}

// releaseSet has one bit for each of the catalogue's releases.
type releaseSet uint32

const allReleases = ^releaseSet(0)

const (
	keyColumn = iota
	kindColumn
	unitColumn
	constraintColumn
	defaultColumn
	releasesColumn
	sinceColumn
	deprecatedColumn
	removedColumn
	replacementColumn
	columnCount
)

type catalogueRow [columnCount]string

func loadCatalogue() *catalogue {
	c := &catalogue{
		settings:    make(map[string]*catalogueEntry, strings.Count(generatedRows, "\n")),
		legacyNames: map[string][]string{},
	}
	for r := range parseRows(generatedRows) {
		for name := range strings.FieldsSeq(r[releasesColumn]) {
			release := parseCatalogueVersion(name)
			if !slices.Contains(c.releases, release) {
				c.releases = append(c.releases, release)
			}
		}
	}
	slices.SortFunc(c.releases, Version.compareTo)
	for r := range parseRows(generatedRows) {
		c.addGeneratedRow(r)
	}
	for r := range parseRows(supplementRows) {
		for _, key := range expandBraces(r[keyColumn]) {
			c.addSupplementRow(key, r)
		}
	}
	for r := range parseRows(formatRows) {
		c.addFormatRow(r)
	}
	return c
}

func parseRows(text string) iter.Seq[catalogueRow] {
	return func(yield func(catalogueRow) bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimRight(line, "\r\n")
			if line == "" || line[0] == '#' {
				continue
			}
			var r catalogueRow
			for i := range r {
				r[i], line, _ = strings.Cut(line, "\t")
			}
			if !yield(r) {
				return
			}
		}
	}
}

func (r catalogueRow) buildDefinition(releases releaseSet) definition {
	d := definition{kind: valueKind(r[kindColumn]), unit: 1, releases: releases}
	if name := r[unitColumn]; name != "" && name != "ns" {
		d.unit = d.getUnitScale().getFactor(name, false)
	}
	return d.withConstraint(r[constraintColumn])
}

func (c *catalogue) addGeneratedRow(r catalogueRow) {
	s := c.settings[r[keyColumn]]
	if s == nil {
		removed, onlyValue, _ := strings.Cut(r[removedColumn], " ")
		s = &catalogueEntry{
			since:             parseCatalogueVersion(r[sinceColumn]),
			deprecated:        parseCatalogueVersion(r[deprecatedColumn]),
			removed:           parseCatalogueVersion(removed),
			valueAfterRemoval: onlyValue,
			replacement:       r[replacementColumn],
		}
		c.settings[r[keyColumn]] = s
		if s.replacement != "" {
			c.legacyNames[s.replacement] = append(c.legacyNames[s.replacement], r[keyColumn])
		}
	}
	var releases releaseSet
	for name := range strings.FieldsSeq(r[releasesColumn]) {
		releases |= 1 << slices.Index(c.releases, parseCatalogueVersion(name))
	}
	s.definitions = append(s.definitions, r.buildDefinition(releases))
	s.addDefault(r[defaultColumn])
}

func (c *catalogue) addSupplementRow(key string, r catalogueRow) {
	if prefix, isOpen := strings.CutSuffix(key, "*"); isOpen {
		c.openPrefixes = append(c.openPrefixes, prefix)
		return
	}
	s := c.settings[key]
	if s == nil {
		s = &catalogueEntry{definitions: []definition{r.buildDefinition(allReleases)}}
		c.settings[key] = s
	}
	for i, d := range s.definitions {
		if r[kindColumn] != "" {
			s.definitions[i] = r.buildDefinition(d.releases)
		} else if d.constraint == "" {
			s.definitions[i] = d.withConstraint(r[constraintColumn])
		}
	}
	s.addDefault(r[defaultColumn])
}

func (c *catalogue) addFormatRow(r catalogueRow) {
	const formatColumn, choicesColumn = 1, 2
	var choices []string
	for pattern := range strings.FieldsSeq(r[choicesColumn]) {
		choices = append(choices, expandBraces(strings.Replace(pattern, "~", sparkPackagePrefix, 1))...)
	}
	for _, key := range expandBraces(r[keyColumn]) {
		c.settings[key].format = textFormats[r[formatColumn]]
		c.settings[key].choices = choices
	}
}

func (s *catalogueEntry) addDefault(value string) {
	if value != "" && !slices.Contains(s.defaults, value) {
		s.defaults = append(s.defaults, value)
	}
}

// expandBraces turns a.{b,c} into a.b and a.c.
func expandBraces(pattern string) []string {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, "}")
	var keys []string
	for choice := range strings.SplitSeq(choices, ",") {
		keys = append(keys, expandBraces(before+choice+after)...)
	}
	return keys
}

// findNearestReleases returns the catalogued release that matches version, the two releases that enclose it,
// or allReleases if version is unknown.
func (c *catalogue) findNearestReleases(version Version) releaseSet {
	if !version.IsKnown() {
		return allReleases
	}
	index, isExact := slices.BinarySearchFunc(c.releases, Version{Major: version.Major, Minor: version.Minor}, Version.compareTo)
	switch {
	case isExact || index == 0:
		return 1 << index
	case index == len(c.releases):
		return 1 << (index - 1)
	}
	return 1<<index | 1<<(index-1)
}

func (c *catalogue) hasOpenPrefix(key string) bool {
	return slices.ContainsFunc(c.openPrefixes, func(prefix string) bool {
		return len(key) > len(prefix) && strings.HasPrefix(key, prefix)
	})
}

// getReleases returns the releases whose jars contain the key.
func (s *catalogueEntry) getReleases() (releases releaseSet) {
	for _, d := range s.definitions {
		releases |= d.releases
	}
	return releases
}

func (s *catalogueEntry) getNewestDefinition() *definition {
	return &s.definitions[len(s.definitions)-1]
}

// parseValue parses text with the first definition in releases that accepts it, or returns the newest one's error.
// If none of releases has the key, any text is accepted.
func (s *catalogueEntry) parseValue(text string, releases releaseSet) (parsedValue, *definition, error) {
	var lastDefinition *definition
	var lastErr error
	for i := range s.definitions {
		d := &s.definitions[i]
		if d.releases&releases == 0 {
			continue
		}
		value, err := d.parseAndValidate(text)
		if err == nil {
			return value, d, nil
		}
		lastDefinition, lastErr = d, err
	}
	return parsedValue{}, lastDefinition, lastErr
}
