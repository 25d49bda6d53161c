package conffile

import (
	"strings"
	"testing"
)

func TestSecretsAreRejectedWithoutBeingQuoted(t *testing.T) {
	requests := []Request{
		{SparkConf: map[string]string{"spark.authenticate.secret": "hunter2"}, UncheckedKeys: []string{"spark.authenticate.secret"}},
		{SparkConf: map[string]string{"spark.db.url": "jdbc:db2://h:446/D:user=u;password=hunter2;"}},
		{ExistingLog4j: new("log4j.appender.mail.SMTPPassword=hunter2")},
	}
	for _, text := range []string{
		"spark.ssl.keyPassword hunter2", "# spark.ssl.keyPassword   hunter2 # old", "spark.ssl.keyPass\\\n word hunter2",
		"spark.ssl.keyPassword hunter2\nspark.ssl.keyPassword", "spark.db.url jdbc:mysql://u:hunter2@h/d", "! password: hunter2",
		"#spark.ssl.keyPassword=hunter2 or so", "export DB_PASSWORD=hunter2",
	} {
		requests = append(requests, Request{ExistingSparkDefaults: &text})
	}
	for _, text := range []string{
		"export DB_PASSWORD='hunter2'", "# DB_PASSWORD=hunter2", `A="$A -Djavax.net.ssl.keyStorePassword="'hunter2'`,
		`DB_PASSWORD="${DB_PASSWORD:-hunter2}"`, ": ${DB_PASSWORD:=hunter2}", "A=$(login --password hunter2)",
		"cat >f <<END\npassword=hunter2\nEND\n", `DB_PASSWORD="hunter2`,
	} {
		requests = append(requests, Request{ExistingSparkEnv: &text})
	}
	for i, request := range requests {
		files, problems := RenderFiles(request)
		if messages := formatProblems(problems); files != (Files{}) || !problems.HasError() || strings.Contains(messages, "hunter2") {
			t.Errorf("request %d: messages %q", i, messages)
		}
	}
}

func TestReferencesToSecretsAreAccepted(t *testing.T) {
	_, problems := RenderFiles(Request{
		ExistingSparkDefaults: new("# Password rules are in the wiki\n# spark.authenticate.secret is set at submit\nspark.ssl.keyPassword\n"),
		ExistingSparkEnv: new(`export DB_PASSWORD="$(cat /etc/db2.pw)" TOKEN_FILE=/etc/token
A="-Da=1 -Dssl.keyStorePassword=$pw1" B="-Dpassword=${DB_PASSWORD:-}"
# C="-Dpassword=$PW"
export DB_PASSWORD`),
	})
	if messages := formatProblems(problems); messages != "" {
		t.Error(messages)
	}
}

func TestCommentsAreRejectedOnlyIfTheyContainASecret(t *testing.T) {
	for comment, isSecret := range map[string]bool{
		"Password: kept in the key ring":          false,
		"password: see the wiki":                  false,
		"Secret: ask the administrator":           false,
		"Keystore password: managed by RACF":      false,
		"password: comes from the vault":          false,
		"password: none":                          false,
		"password=<your password>":                false,
		"spark.ssl.keyPassword <password>":        false,
		"spark.ssl.keyPassword=********":          false,
		"spark.ssl.keyPassword ${env:KEY_PW}":     false,
		"Password: hunter2":                       true,
		"Password: swordfish":                     true,
		"Password: swordfish for the database":    true,
		"Password: hunter2 is the old one":        true,
		"Password: kept in ring, password=hunter": true,
		"spark.ssl.keyPassword <b>hunter2":        true,
	} {
		t.Run(comment, func(t *testing.T) {
			for _, text := range []string{"# " + comment + "\nA=1\n", "A=1\n# " + comment} {
				for input, request := range map[string]Request{
					InputSparkEnv: {ExistingSparkEnv: &text}, InputSparkDefaults: {ExistingSparkDefaults: &text}, InputLog4j: {ExistingLog4j: &text},
				} {
					// In a shell script, a property name followed by a space is no assignment.
					if input == InputSparkEnv && strings.HasPrefix(comment, "spark.") {
						continue
					}
					if _, problems := RenderFiles(request); problems.HasError() != isSecret {
						t.Errorf("%s: got %q, expected an error: %t", input, formatProblems(problems), isSecret)
					}
				}
			}
		})
	}
}

func TestSecretsFromVariablesAreAccepted(t *testing.T) {
	for name, request := range map[string]Request{
		"two variables":      {ExistingSparkEnv: new(`DB_PASSWORD="$PREFIX${suffix}"`)},
		"variable default":   {ExistingSparkEnv: new(`DB_PASSWORD=${DB_PASSWORD:-$OTHER}`)},
		"commented variable": {ExistingSparkEnv: new("# export DB_PASSWORD=$pw1\n# DB_PASSWORD=$(cat /etc/db2.pw)\n")},
		"message":            {ExistingSparkEnv: new(`echo "Password: not set" >&2`)},
		"Spark reference":    {ExistingSparkDefaults: new("spark.ssl.keyPassword ${env:KEY_PW}\n")},
		"boolean":            {ExistingSparkDefaults: new("spark.hadoop.hadoop.security.token.service.use_ip false\n")},
		"Log4j lookup":       {ExistingLog4j: new("appender.mail.smtpPassword = ${env:MAIL_PW}\n")},
		"logger name":        {ExistingLog4j: new("logger.token.name = org.apache.hadoop.security.token\n")},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := RenderFiles(request)
			assertProblems(t, problems, false, "")
		})
	}
}

func TestSecretInADelayedHereDocumentIsRejected(t *testing.T) {
	_, problems := RenderFiles(Request{ExistingSparkEnv: new("cat >f <<END; true; true\npassword=hunter2\nEND\n")})
	assertProblems(t, problems, true, "Line 2 contains a secret")
}

func TestHostFilesKeepTheirSecretsAndAreNeverQuoted(t *testing.T) {
	const (
		env      = "\ufeff# password: hunter2\nDB_PASSWORD=hunter2\nA=-Dhunter2 -Dhunter2\n"
		defaults = "\ufeff# c\nspark.ssl.keyPassword hunter2\nspark.hunter2 'hunter2'\n"
		log4j    = "log4j.appender.mail.SMTPPassword=hunter2\nlog4j.logger.hunter2=DEBUG\nlog4j.rootLogger="
	)
	files, problems := RenderFiles(Request{
		OnHost: true, LogLevel: new("WARN"), SparkEnv: map[string]string{"B": "1"},
		SecretSparkConf:  map[string]string{"spark.ssl.keyStorePassword": "hunter2 #3"},
		ExistingSparkEnv: new(env), ExistingSparkDefaults: new(defaults), ExistingLog4j: new(log4j + "INFO, mail\n"),
	})
	messages := formatProblems(problems)
	if problems.HasError() || len(problems.Inputs) != 3 || strings.Contains(messages, "hunter2") {
		t.Fatalf("got %s, expected three warnings without file text", messages)
	}
	for actual, expected := range map[*string]string{
		files.SparkEnv:      env + "export B=1 # set by Terraform\n",
		files.SparkDefaults: defaults + "spark.ssl.keyStorePassword hunter2 #3\n",
		files.Log4j:         log4j + "WARN, mail\n",
	} {
		if *actual != expected {
			t.Errorf("got %q, expected %q", *actual, expected)
		}
	}
}
