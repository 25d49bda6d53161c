package remote

import (
	"errors"
	"strings"
)

// Tag is the file tag of z/OS UNIX. The zero value is an untagged file, as every file on another system is.
type Tag struct {
	// CodeSet is "" for an untagged file, and "binary" for a binary one.
	CodeSet string
	// IsText is the flag that enables automatic conversion.
	IsText bool
}

const binaryCodeSet = "binary"

// parseTag reads the output of chtag -p, such as "t IBM-1047 T=on /path".
func parseTag(output string) (Tag, error) {
	fields := strings.Fields(output)
	if len(fields) < 3 || !strings.HasPrefix(fields[2], "T=") {
		return Tag{}, errors.New("chtag -p printed no file tag")
	}
	switch fields[0] {
	case "-":
		return Tag{}, nil
	case "b":
		return Tag{CodeSet: binaryCodeSet}, nil
	default:
		return Tag{CodeSet: fields[1], IsText: fields[2] == "T=on"}, nil
	}
}

// formatCommand returns the command that gives the file at path this tag.
func (t Tag) formatCommand(path string) string {
	switch {
	case t.CodeSet == "":
		return formatScript("chtag -r %s", path)
	case t.CodeSet == binaryCodeSet:
		return formatScript("chtag -b %s", path)
	case t.IsText:
		return formatScript("chtag -t -c %s %s", t.CodeSet, path)
	default:
		return formatScript("chtag -m -c %s %s", t.CodeSet, path)
	}
}
