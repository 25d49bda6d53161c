package spark

import "slices"

// IsPublic reports whether a value that was read from a server may be stored and printed. That requires a catalogue
// type or format that cannot carry a credential, a value that conforms to it, and no match of IsSecret.
func IsPublic(key, value string) bool {
	s := getCatalogue().settings[key]
	if s == nil || IsSecretKey(key) || IsSecret(key, value) {
		return false
	}
	value = trimSpace(value)
	if s.format != nil {
		isHiddenItem := func(item string) bool { return !s.format.isPublic(item) }
		return s.format.isPublic != nil && !slices.ContainsFunc(s.format.splitItems(value), isHiddenItem)
	}
	return slices.ContainsFunc(s.definitions, func(d definition) bool { return d.isPublicValue(value) })
}

// isPublicValue reports whether d has a closed grammar that accepts text. A number may be out of range.
func (d definition) isPublicValue(text string) bool {
	if d.isFreeText() {
		return false
	}
	_, err := d.parseValue(text)
	return err == nil
}
