package spark

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Version is a Spark release. The zero value means that the release is not known.
type Version struct{ Major, Minor, Patch int }

var getVersionPattern = compileLazily(`^(?i)(?:spark[ -]?)?v?(\d{1,2})(?:\.(\d{1,3})(?:\.(\d{1,3})(?:[a-z][\w.+-]*|\.[\w.+-]+)?)?)?(?:\.x|[-_+][\w.+-]+| \(.*\))?$`)

// ParseVersion reads "2.4.3", "2.4", "3", "v3.0.1" and vendors' forms such as "2.4.0-cdh6.3.2".
func ParseVersion(text string) (Version, error) {
	var parts [3]int
	if match := getVersionPattern().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		for i := range parts {
			parts[i], _ = strconv.Atoi(match[i+1]) // An omitted part is zero.
		}
	}
	if parts[0] == 0 {
		return Version{}, errors.New(`not a Spark version: write a release from 1.0 on, such as "2.4.3" or "3.0"`)
	}
	return Version{parts[0], parts[1], parts[2]}, nil
}

// IsKnown reports whether v names a release.
func (v Version) IsKnown() bool { return v != Version{} }

// IsAtLeast reports whether v is known and is major.minor or later.
func (v Version) IsAtLeast(major, minor int) bool {
	return v.IsKnown() && !v.isBefore(Version{Major: major, Minor: minor})
}

// String returns the release as "2.4.3", or "unknown".
func (v Version) String() string {
	if !v.IsKnown() {
		return "unknown"
	}
	return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
}

// formatShortVersion writes a release as "3.0" or, if the patch number is not zero, "3.5.2".
func (v Version) formatShortVersion() string {
	if v.Patch != 0 {
		return v.String()
	}
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}

func (v Version) compareTo(other Version) int {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor, v.Patch-other.Patch)
}

func (v Version) isBefore(other Version) bool { return v.compareTo(other) < 0 }

// parseCatalogueVersion reads the catalogue's "3.0" and "3.5.2" without a regular expression. An empty cell gives the zero value.
func parseCatalogueVersion(text string) Version {
	var parts [3]int
	for i := 0; text != "" && i < len(parts); i++ {
		var part string
		part, text, _ = strings.Cut(text, ".")
		parts[i], _ = strconv.Atoi(part)
	}
	return Version{parts[0], parts[1], parts[2]}
}
