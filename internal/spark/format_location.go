package spark

import (
	"net/netip"
	"strconv"
	"strings"
)

var (
	hasOnlyPathCharacters = newMatcher(`^[\pL\pN\pM_/\\.:,+~${}*# -]+$`)
	getURLSchemePattern   = compileLazily(`(\w*)://`)
	hasFileAuthority      = newMatcher(`^file://[^/$]`)
	containsJarComma      = newMatcher(`(\.jar|\*) *,`)

	isHostAddress = newMatcher(`^[\w.:%\[\]-]{1,253}$`)
	// isURIHostName matches the host names of java.net.URI: no underscore, and a last label that starts with a letter.
	isURIHostName = newMatcher(`^(?i)(([a-z\d]([a-z\d-]*[a-z\d])?\.)+[a-z]|[a-z\d])([a-z\d-]*[a-z\d])?\.?$`)
	isIPv4Address = newMatcher(`^((25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(25[0-5]|2[0-4]\d|[01]?\d?\d)$`)

	getLocalMasterPattern = compileLazily(`^local(?:\[(\d+|\*)(?:\s*,\s*\d+)?\])?$`)
	isLocalClusterMaster  = newMatcher(`^local-cluster\[\s*\d+\s*,\s*\d+\s*,\s*\d+\s*\]$`)
	isHostAndPortList     = newMatcher(`^[\w.-]+:\d+(,[\w.-]+:\d+)*$`)
)

// isPlainPath rejects user information, queries and every scheme that could authenticate through the URL.
func isPlainPath(item string) bool {
	for _, match := range getURLSchemePattern().FindAllStringSubmatch(item, -1) {
		if !containsWord("file local hdfs viewfs", match[1]) {
			return false
		}
	}
	return hasOnlyPathCharacters(item)
}

func validatePath(item string, _ formatTarget) error {
	if hasFileAuthority(item) && !strings.HasPrefix(item, "file://localhost/") {
		return newParseError(`the first directory after "file://" is read as a host name`, `write three slashes, as in file:///tmp`)
	}
	return nil
}

func validateClassPath(value string, _ formatTarget) error {
	if containsJarComma(value) {
		return newParseWarning("the JVM reads a comma as part of a file name, so it finds none of these entries", `separate the entries with ":"`)
	}
	return nil
}

func isIPv6Address(host string) bool {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"))
	return err == nil && address.Is6()
}

func validateHostAddress(host string, _ formatTarget) error {
	if isIPv6Address(host) || isHostAddress(host) && !strings.ContainsAny(host, ":[]%") {
		return nil
	}
	return newParseError("the value is not a host name or an IP address", "write one host, without a scheme, a port or a path")
}

// validateURIHost validates a host that becomes part of a spark:// URL.
func validateURIHost(host string, target formatTarget) error {
	if err := validateHostAddress(host, target); err != nil {
		return err
	}
	if isURIHostName(host) || isIPv4Address(host) || isIPv6Address(host) {
		return nil
	}
	return newParseError(`Spark fails with "Invalid Spark URL" on this host name`,
		"use an IP address, or a name of letters, digits, hyphens and dots, without underscores")
}

func validateZooKeeperAddress(value string, _ formatTarget) error {
	if strings.Contains(value, "://") {
		return newParseError("ZooKeeper's address has no scheme", "write host:port pairs, separated by commas")
	}
	return nil
}

// validateMasterURL applies the checks of spark-submit and SparkContext.
func validateMasterURL(url string, target formatTarget) error {
	if addresses, isStandalone := strings.CutPrefix(url, "spark://"); isStandalone {
		return validateMasterAddresses(addresses, target)
	}
	if match := getLocalMasterPattern().FindStringSubmatch(url); match != nil {
		if threadCount, err := strconv.Atoi(match[1]); err == nil && threadCount == 0 {
			return newParseError("a local master needs at least one thread", "write local[*], or a positive number in the brackets")
		}
		return nil
	}
	isLegacyYARN := url == "yarn-client" || url == "yarn-cluster"
	isMesos := strings.HasPrefix(url, "mesos://")
	switch {
	case isLegacyYARN && target.version.IsAtLeast(3, 0):
		return newParseError("Spark 3.0 removed this master", "write yarn, and set spark.submit.deployMode")
	case isMesos && target.version.IsAtLeast(4, 0):
		return newParseError("Spark 4.0 removed support for Mesos", "use another cluster manager")
	case url == "yarn" || isLegacyYARN || isMesos || strings.HasPrefix(url, "k8s://") || isLocalClusterMaster(url):
		return nil
	case strings.HasPrefix(url, "ego") && !isHostAndPortList(url):
		return nil // IBM's builds add masters such as ego-client, whose grammar is not documented.
	case isHostAndPortList(url):
		return newParseError("the master URL has no scheme", "put spark:// before the host name")
	}
	return newParseError("Spark cannot parse the master URL, which is case-sensitive", "write spark://HOST:PORT, local[N], local[*], yarn or k8s://HOST:PORT")
}

func validateMasterAddresses(addresses string, target formatTarget) error {
	// Java's String.split discards trailing empty strings.
	for address := range strings.SplitSeq(strings.TrimRight(addresses, ","), ",") {
		if strings.HasPrefix(address, "spark://") {
			return newParseError("the scheme of a master URL must appear only once", "write spark://HOST1:PORT1,HOST2:PORT2")
		}
		colonIndex := strings.LastIndex(address, ":")
		port, err := strconv.ParseUint(address[colonIndex+1:], 10, 16)
		if colonIndex < 0 || err != nil || port == 0 {
			return newParseError("each master in the URL must end with a port", "write spark://HOST:PORT, without a path or spaces; the default port is 7077")
		}
		if err := validateURIHost(address[:colonIndex], target); err != nil {
			return err
		}
	}
	return nil
}
