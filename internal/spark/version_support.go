package spark

// checkVersionSupport reports a key that version predates, has deprecated or has removed.
// It returns false if version does not read the key, in which case its value needs no validation.
func (r *report) checkVersionSupport(key, value string, s *catalogueEntry, version Version) (isSupported bool) {
	c := getCatalogue()
	nearestReleases := c.findNearestReleases(version)
	earliestRelease := nearestReleases & -nearestReleases
	warnNoEffect := func(detail string) {
		r.addProblem(key, Warning, key+" has no effect on Spark "+version.String(), detail)
	}
	// The registry's "since" is sometimes too late, so a key that is in the version's own jars is never too new.
	isInJars := !version.isBefore(c.releases[0]) && s.getReleases()&earliestRelease != 0
	isRemoved := s.removed.IsKnown() && !version.isBefore(s.removed)
	isDeprecated := s.deprecated.IsKnown() && (!version.IsKnown() || !version.isBefore(s.deprecated))
	isTooNew := version.IsKnown() && s.since.IsKnown() && !version.IsAtLeast(s.since.Major, s.since.Minor) && !isInJars
	isOnlyInOlderReleases := version.IsKnown() && s.getReleases() < earliestRelease
	switch {
	case isRemoved && value != "" && value != s.valueAfterRemoval:
		r.addProblem(key, Error, key+" was removed in Spark "+s.removed.formatShortVersion(),
			"Spark SQL fails to start a session that changes it. "+s.formatAdvice())
	case isRemoved:
		warnNoEffect("It was removed in Spark " + s.removed.formatShortVersion() + ". " + s.formatAdvice())
	case isDeprecated:
		r.addProblem(key, Warning, key+" is deprecated", "Spark deprecated it in "+s.deprecated.formatShortVersion()+". "+s.formatAdvice())
		return true
	case isTooNew:
		warnNoEffect("It was added in Spark " + s.since.formatShortVersion() + ". " + c.suggestLegacyName(key, version))
	case isOnlyInOlderReleases:
		warnNoEffect("Only older versions read it. " + s.formatAdvice())
	default:
		return true
	}
	return false
}

// suggestLegacyName returns the fix for a key that is newer than version.
func (c *catalogue) suggestLegacyName(key string, version Version) string {
	for _, name := range c.legacyNames[key] {
		s := c.settings[name]
		isInJars := s.getReleases()&c.findNearestReleases(version) != 0
		isDeprecated := s.deprecated.IsKnown() && !version.isBefore(s.deprecated)
		if isInJars && !isDeprecated {
			return "Use " + name + " instead."
		}
	}
	return "Remove it, or list it in unchecked_keys if your build of Spark supports it."
}

func (s *catalogueEntry) formatAdvice() string {
	if s.replacement == "" {
		return "Remove it."
	}
	return "Use " + s.replacement + " instead."
}
