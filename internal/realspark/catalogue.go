package realspark

import (
	"cmp"
	"context"
	"embed"
	"maps"
	"os"
	"slices"
	"strings"
)

//go:embed java
var javaSources embed.FS

// compileProbe compiles one of the programs in the java directory.
func (s Spark) compileProbe(ctx context.Context, dir, class string) (Probe, error) {
	var source []byte
	for _, name := range []string{class, "Reflect"} {
		text, err := javaSources.ReadFile("java/" + name + ".java")
		if err != nil {
			return Probe{}, err
		}
		source = append(source, text...)
	}
	return s.CompileProbe(ctx, dir, class, string(source))
}

// definition is the grammar of a key in one release. It is empty for a key that the release reads outside its registry.
type definition struct{ kind, unit, constraint, defaultValue string }

// keyHistory contains the definitions of one key in all releases.
type keyHistory struct {
	definitions                             map[string]definition // By release.
	since, deprecated, removed, replacement string
	aliasOf                                 string
}

type keyHistories map[string]*keyHistory

// BuildCatalogue returns the text of the catalogue of settings, read from the jars of every release in Versions.
func BuildCatalogue(ctx context.Context) (string, error) {
	keys := keyHistories{}
	for _, version := range Versions {
		rows, err := captureProbeOutput(ctx, version, "Registry")
		if err != nil {
			return "", err
		}
		for row := range strings.Lines(rows) {
			keys.addRow(version, strings.Split(strings.TrimSuffix(row, "\n"), "\t"))
		}
	}
	names := slices.Sorted(maps.Keys(keys))
	var text strings.Builder
	text.WriteString("# Generated from Spark's jars by make catalogue. Corrections go in supplement.tsv, which explains the columns.\n")
	text.WriteString("# key\ttype\tunit\tvalid\tdefault\treleases\tsince\tdeprecated\tremoved\treplacement\n")
	for _, name := range names {
		if keys.isSetting(name, names) {
			text.WriteString(keys.formatRows(name))
		}
	}
	return text.String(), nil
}

// captureProbeOutput runs one of the programs in the java directory on a release, and returns its standard output.
func captureProbeOutput(ctx context.Context, version, class string) (string, error) {
	spark, err := InstallSpark(version)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "catalogue")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	probe, err := spark.compileProbe(ctx, dir, class)
	if err != nil {
		return "", err
	}
	// A few defaults depend on the machine, and the catalogue must not.
	return CaptureOutput(probe.BuildCommand(ctx, []string{"-XX:ActiveProcessorCount=1", "-Xmx1g", "-Duser.timezone=UTC"}))
}

var unitSuffixes = map[string]string{
	"BYTE": "b", "KiB": "k", "MiB": "m",
	"NANOSECONDS": "ns", "MICROSECONDS": "us", "MILLISECONDS": "ms", "SECONDS": "s", "MINUTES": "min",
}

// addRow records one row of Registry.java's output. Callers pass releases oldest first.
func (h keyHistories) addRow(release string, row []string) {
	kind, name, cells := row[0], row[1], row[2:]
	if h[name] == nil {
		h[name] = &keyHistory{definitions: map[string]definition{}}
	}
	key := h[name]
	if _, seen := key.definitions[release]; !seen {
		key.definitions[release] = definition{}
	}
	switch kind {
	case "entry":
		key.definitions[release] = definition{cells[0], cmp.Or(unitSuffixes[cells[1]], cells[1]), cells[2], cells[3]}
		key.since = cmp.Or(key.since, cells[4])
	case "alias":
		key.aliasOf = cmp.Or(key.aliasOf, cells[1])
		fallthrough
	case "deprecated":
		// The first replacement is the one that exists in the release that deprecated the key.
		key.deprecated, key.replacement = cmp.Or(key.deprecated, cells[0]), cmp.Or(key.replacement, cells[1])
	case "removed":
		key.removed = cells[0] + " " + cells[1]
	}
}

// isSetting distinguishes keys from the other strings in the jars, which are prefixes and misspellings of keys.
func (h keyHistories) isSetting(name string, names []string) bool {
	key := h[name]
	if h.findFirstDefinition(name).kind != "" || key.deprecated != "" || key.removed != "" {
		return true
	}
	return !slices.ContainsFunc(names, func(other string) bool {
		return strings.HasPrefix(other, name+".") || other != name && strings.EqualFold(other, name)
	})
}

// findFirstDefinition returns the oldest registered definition of a key, or of the key that it is an older name for.
func (h keyHistories) findFirstDefinition(name string) definition {
	key := h[name]
	if key == nil {
		return definition{}
	}
	for _, release := range Versions {
		if found := key.definitions[release]; found.kind != "" {
			return found
		}
	}
	return h.findFirstDefinition(key.aliasOf)
}

// formatRows returns one row for each distinct definition of a key. The first row also contains its version history.
func (h keyHistories) formatRows(name string) string {
	key := h[name]
	var distinct []definition
	releases := map[definition][]string{}
	for _, release := range Versions {
		found, present := key.definitions[release]
		if !present {
			continue
		}
		if first := h.findFirstDefinition(name); found.kind == "" && first.kind != "" {
			// A release that reads the key outside its registry uses the same parser, but without the registry's limits.
			found = definition{kind: first.kind, unit: first.unit}
			if first.kind == "word" || first.kind == "exact" {
				found.kind = "text"
			}
		}
		if releases[found] == nil {
			distinct = append(distinct, found)
		}
		releases[found] = append(releases[found], release[:strings.LastIndex(release, ".")])
	}
	var text strings.Builder
	for i, d := range distinct {
		cells := []string{name, d.kind, d.unit, d.constraint, d.defaultValue, strings.Join(releases[d], " ")}
		if i == 0 {
			cells = append(cells, key.since, key.deprecated, key.removed, key.replacement)
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
	}
	return text.String()
}
