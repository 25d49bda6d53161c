package host

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/standalone"
)

func getEnvVarName(argument string) string {
	return "SPECTRUMCONDUCTOR_SSH_" + strings.ToUpper(argument)
}

func describeArgument(argument, text string) string {
	return text + " Environment variable: `" + getEnvVarName(argument) + "`."
}

// SSHAttribute is the schema of the provider's ssh attribute.
var SSHAttribute = schema.SingleNestedAttribute{
	Optional: true,
	MarkdownDescription: "How `spectrumconductor_standalone_config` and `spectrumconductor_log4j_config` log in to their hosts. They need no `endpoint`. " +
		"Host keys are always verified, and `~/.ssh/config` is not read. After one rejected login, the run attempts no login to another host.",
	Attributes: map[string]schema.Attribute{
		"username": schema.StringAttribute{Optional: true,
			MarkdownDescription: describeArgument("username", "The account, which needs a POSIX shell and SFTP.")},
		"port": schema.Int64Attribute{Optional: true, Validators: []validator.Int64{int64validator.Between(1, 65535)},
			MarkdownDescription: describeArgument("port", "The port of each `host` that is written without one. Default `22`.")},
		"private_key": schema.StringAttribute{Optional: true, Sensitive: true,
			MarkdownDescription: describeArgument("private_key", "A private key in OpenSSH or PEM format. Use the variable or an ephemeral value, since a saved plan contains the configuration.")},
		"private_key_file": schema.StringAttribute{Optional: true,
			MarkdownDescription: describeArgument("private_key_file", "The path of such a key, in place of `private_key`.")},
		"private_key_passphrase": schema.StringAttribute{Optional: true, Sensitive: true,
			MarkdownDescription: describeArgument("private_key_passphrase", "The passphrase of an encrypted key.")},
		"password": schema.StringAttribute{Optional: true, Sensitive: true,
			MarkdownDescription: describeArgument("password", "The account's password, which is tried after the keys. Keyboard-interactive login is not supported.")},
		"use_agent": schema.BoolAttribute{Optional: true,
			MarkdownDescription: describeArgument("use_agent", "Also try the keys of the agent at `SSH_AUTH_SOCK`. Default `false`.")},
		"known_hosts_file": schema.StringAttribute{Optional: true,
			MarkdownDescription: describeArgument("known_hosts_file", "The file of trusted host keys. Default: `~/.ssh/known_hosts`, unless `host_keys` is set.")},
		"host_keys": schema.ListAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: describeArgument("host_keys", "Further trusted keys, for a runner without that file. Each is a line of a `known_hosts` file, "+
				"or a public key such as `ssh-ed25519 AAAA...`, which is then trusted for every host. In the variable, put each on its own line.")},
		"connect_timeout": schema.StringAttribute{Optional: true, Validators: positiveDurationValidators,
			MarkdownDescription: describeArgument("connect_timeout", "The time limit for connecting and logging in. Default `30s`.")},
	},
}

// providerState is this family's state for one plan or one apply.
type providerState struct {
	data    *providerdata.Data
	manager *standalone.Manager
	// getPool reads the key files on first use, so that a configuration without hosts needs none.
	getPool         func() (*remote.Pool, error)
	isConfigUnknown bool
	claims          settings.Claims
}

func getProviderState(data *providerdata.Data) *providerState {
	return providerdata.GetFamilyState(data, func() *providerState {
		return &providerState{data: data, manager: standalone.NewManager(data.Engine)}
	})
}

// ConfigureSSH stores the ssh attribute, which may be null or unknown. It opens no file and no connection.
func ConfigureSSH(ctx context.Context, value types.Object, data *providerdata.Data, _ *diag.Diagnostics) {
	state := getProviderState(data)
	state.isConfigUnknown = !isFullyKnown(ctx, value)
	state.getPool = sync.OnceValues(func() (*remote.Pool, error) {
		if state.isConfigUnknown {
			return nil, providerdata.ErrConfigUnknown
		}
		config, err := buildRemoteConfig(value)
		if err != nil {
			return nil, err
		}
		return remote.NewPool(config)
	})
}

func buildRemoteConfig(value types.Object) (remote.Config, error) {
	attributes := value.Attributes()
	configured := attrvalue.PartialMap{Values: map[string]string{}}
	for name, attribute := range attributes {
		configured.AddEntry(name, attribute)
	}
	if hostKeys, isList := attributes["host_keys"].(types.List); isList {
		configured.Values["host_keys"] = strings.Join(attrvalue.ListKnownStrings(hostKeys.Elements()), "\n")
	}
	getArgument := func(name string) string { return cmp.Or(configured.Values[name], os.Getenv(getEnvVarName(name))) }
	getTrimmed := func(name string) string { return strings.TrimSpace(getArgument(name)) }
	// A password may begin or end with a space, but not with the line break that ends a file.
	getPassword := func(name string) string {
		return strings.TrimRight(strings.TrimPrefix(getArgument(name), "\ufeff"), "\r\n")
	}

	config := remote.Config{
		Username:             getTrimmed("username"),
		PrivateKey:           getTrimmed("private_key"),
		PrivateKeyFile:       getTrimmed("private_key_file"),
		PrivateKeyPassphrase: getPassword("private_key_passphrase"),
		Password:             getPassword("password"),
		KnownHostsFile:       getTrimmed("known_hosts_file"),
	}
	// A key in the provider block overrides a key in the environment, in either form.
	if configured.Values["private_key"] != "" || configured.Values["private_key_file"] != "" {
		config.PrivateKey, config.PrivateKeyFile = configured.Values["private_key"], strings.TrimSpace(configured.Values["private_key_file"])
	}
	if hostKeys := getTrimmed("host_keys"); hostKeys != "" {
		config.HostKeys = strings.Split(hostKeys, "\n")
	}

	port, err := strconv.ParseUint(cmp.Or(getTrimmed("port"), strconv.Itoa(remote.DefaultPort)), 10, 16)
	if err != nil || port == 0 {
		return config, &remote.ConfigError{Argument: "port", Cause: errors.New("expected a number from 1 to 65535")}
	}
	config.Port = int(port)
	config.ConnectTimeout, err = parsePositiveDuration(cmp.Or(getTrimmed("connect_timeout"), remote.DefaultConnectTimeout.String()))
	if err != nil {
		return config, &remote.ConfigError{Argument: "connect_timeout", Cause: err}
	}
	usesAgent, err := strconv.ParseBool(cmp.Or(strings.ToLower(getTrimmed("use_agent")), "false"))
	if err != nil {
		return config, &remote.ConfigError{Argument: "use_agent", Cause: errors.New("expected true or false")}
	}
	if usesAgent {
		config.AgentSocket = os.Getenv("SSH_AUTH_SOCK")
		if config.AgentSocket == "" {
			return config, &remote.ConfigError{Argument: "use_agent", Cause: errors.New("SSH_AUTH_SOCK is not set. Start an SSH agent, or set private_key_file")}
		}
	}
	return config, nil
}
