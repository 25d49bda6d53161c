package conductor

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
)

const byteOrderMark = "\ufeff"

// GetEnvVarName returns the environment variable of a provider argument.
func GetEnvVarName(argument string) string { return "SPECTRUMCONDUCTOR_" + strings.ToUpper(argument) }

// Arguments reads each provider argument from Values or, if it is not set there, from its environment variable.
type Arguments struct {
	// Values contains the configured arguments by name. An empty value means that the argument is not set.
	Values map[string]string
	Getenv func(string) string
	// Errors collects the errors in the arguments that were read. No error contains a value.
	Errors []ArgumentError
}

// ArgumentError is an error in one argument. Source is the argument or environment variable that contained the value.
type ArgumentError struct {
	Argument, Source string
	Cause            error
}

type argument struct {
	name, value string
	// isConfigured is true if value is from Arguments.Values, and false if it is from the environment.
	isConfigured bool
}

func (a argument) getTrimmedValue() string { return strings.TrimSpace(a.value) }

func (a argument) isSet() bool { return a.getTrimmedValue() != "" }

func (args *Arguments) readArgument(name string) argument {
	value := args.Values[name]
	isConfigured := value != ""
	if !isConfigured {
		value = args.Getenv(GetEnvVarName(name))
	}
	return argument{name: name, value: strings.TrimPrefix(value, byteOrderMark), isConfigured: isConfigured}
}

func (args *Arguments) addError(arg argument, cause error) {
	source := arg.name
	if !arg.isConfigured {
		source = GetEnvVarName(arg.name)
	}
	args.Errors = append(args.Errors, ArgumentError{Argument: arg.name, Source: source, Cause: cause})
}

func (args *Arguments) parseBool(name string) bool {
	arg := args.readArgument(name)
	value, err := strconv.ParseBool(strings.ToLower(arg.getTrimmedValue()))
	if err != nil && arg.isSet() {
		args.addError(arg, errors.New("the value must be true or false"))
	}
	return value
}

// ParseLimit returns an argument that must be a positive integer, or zero if it is not set.
func (args *Arguments) ParseLimit(name string) int {
	arg := args.readArgument(name)
	limit, err := strconv.Atoi(arg.getTrimmedValue())
	if arg.isSet() && (err != nil || limit < 1) {
		args.addError(arg, errors.New("the value must be a positive integer. Omit it for no limit"))
	}
	return limit
}

// resolveConflict clears either arg or its alternatives. A configured value takes precedence over the environment,
// and two values from the same source are an error.
func (args *Arguments) resolveConflict(arg *argument, alternatives ...*argument) {
	var conflicting *argument
	for _, alternative := range alternatives {
		if alternative.isSet() && (conflicting == nil || alternative.isConfigured) {
			conflicting = alternative
		}
	}
	if !arg.isSet() || conflicting == nil {
		return
	}
	switch {
	case arg.isConfigured == conflicting.isConfigured:
		args.addError(*arg, fmt.Errorf("it conflicts with %s: set only one of them", conflicting.name))
	case arg.isConfigured:
		for _, alternative := range alternatives {
			alternative.value = ""
		}
	default:
		arg.value = ""
	}
}

// BuildConfig returns the connection settings, and appends each invalid argument to Errors.
// If a required argument is not set, missingErr names it.
func (args *Arguments) BuildConfig() (config Config, missingErr error) {
	args.readCredentials(&config)
	args.readEndpoints(&config)
	args.readTLSSettings(&config)

	if !args.readArgument("endpoint").isSet() {
		return config, fmt.Errorf(`no endpoint is set. Set endpoint in the provider block, such as "https://conductor.example.com:8643", or %s`,
			GetEnvVarName("endpoint"))
	}
	hasPassword := config.Username != "" && config.Password != ""
	if config.Token == "" && !hasPassword {
		return config, fmt.Errorf("credentials are missing. Set username and password (%s, %s), or token (%s)",
			GetEnvVarName("username"), GetEnvVarName("password"), GetEnvVarName("token"))
	}
	return config, nil
}

func (args *Arguments) readCredentials(config *Config) {
	username := args.readArgument("username")
	password := args.readArgument("password")
	token := args.readArgument("token")
	args.resolveConflict(&token, &username, &password)

	config.Username = username.getTrimmedValue()
	// A password can begin or end with a space, but a trailing line break comes from the file that contained it.
	config.Password = strings.TrimRight(password.value, "\r\n")
	config.Token = token.getTrimmedValue()
	if strings.Contains(config.Username, ":") {
		args.addError(username, errors.New("it contains a colon, which Basic authentication does not permit: set only the account name"))
	}
	if strings.ContainsFunc(config.Token, unicode.IsControl) {
		args.addError(token, errors.New("it contains a line break or another control character: put the credential on one line"))
	}
}

func (args *Arguments) readEndpoints(config *Config) {
	allowHTTP := args.parseBool("allow_http")
	addEndpoint := func(source argument, address string) {
		root, err := ParseEndpoint(address, allowHTTP)
		if err != nil {
			args.addError(source, err)
		}
		config.Endpoints = append(config.Endpoints, root)
	}
	if endpoint := args.readArgument("endpoint"); endpoint.isSet() {
		addEndpoint(endpoint, endpoint.value)
	}
	failover := args.readArgument("failover_endpoints")
	for address := range strings.FieldsSeq(strings.ReplaceAll(failover.value, ",", " ")) {
		addEndpoint(failover, address)
	}
}

func (args *Arguments) readTLSSettings(config *Config) {
	config.TLSServerName = args.readArgument("tls_server_name").getTrimmedValue()
	config.InsecureSkipVerify = args.parseBool("insecure_skip_verify")

	certificate := args.readArgument("ca_certificate")
	file := args.readArgument("ca_certificate_file")
	args.resolveConflict(&certificate, &file)
	if !certificate.isSet() && !file.isSet() {
		return
	}
	source, pem := certificate, certificate.value
	if file.isSet() {
		content, err := os.ReadFile(file.getTrimmedValue())
		if err != nil {
			args.addError(file, fmt.Errorf("%w. A relative path starts at the working directory", err))
			return
		}
		source, pem = file, string(content)
	}
	var err error
	if config.RootCAs, err = ParseCACertificates(pem); err != nil {
		args.addError(source, err)
	}
}
