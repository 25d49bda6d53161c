package host

// The functions that the external tests call.
var (
	BuildRemoteConfig = buildRemoteConfig
	ParseImportID     = parseImportID
)
