package spark

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysThatNameSecrets(t *testing.T) {
	for key := range strings.FieldsSeq(`SPARK_EGO_PASSWD spark.ego.passwd spark.ego.credential spark.authenticate.secret
		spark.ssl.keyStorePassword spark.ssl.ui.trustStorePassword spark.hadoop.fs.s3a.secret.key spark.hadoop.fs.s3a.access.key
		spark.hadoop.fs.s3a.session.token spark.hadoop.fs.azure.account.key.lake.dfs.core.windows.net spark.hadoop.fs.azure.sas.c.lake
		spark.hadoop.javax.jdo.option.ConnectionPassword spark.hadoop.fs.cos.service.iam.api.key spark.executorEnv.PGPASSWORD
		additionalEnv_AWS_SECRET_ACCESS_KEY additionalEnv_HF_TOKEN additionalEnv_DB_PWD additionalEnv_DB_PASS spark.app.PassWord
		spark.es.net.http.auth.pass spark.sql.catalog.lake.credential spark.kubernetes.authenticate.oauthToken
		spark.hadoop.fs.s3a.server-side-encryption.key spark.hadoop.fs.gs.auth.service.account.private.key`) {
		if !IsSecretKey(key) {
			t.Errorf("%s is not secret", key)
		}
	}
	for key := range strings.FieldsSeq(`spark.executor.memory spark.ssl.keyStore spark.ssl.keyStoreType spark.authenticate.secret.file
		spark.kerberos.keytab spark.security.credentials.hive.enabled spark.hadoop.fs.s3a.aws.credentials.provider
		spark.hadoop.hadoop.security.credential.provider.path spark.executorEnv.PWD additionalEnv_PWD additionalEnv_MAX_NEW_TOKENS
		additionalEnv_TOKENIZERS_PARALLELISM additionalEnv_GOOGLE_APPLICATION_CREDENTIALS spark.shuffle.sort.bypassMergeThreshold`) {
		if IsSecretKey(key) {
			t.Errorf("%s is secret", key)
		}
	}
}

// secretTemplates are texts in which @@ stands for a secret.
var secretTemplates = []string{
	"jdbc:db2://host:50000/db:user=u;password=@@;", "jdbc:postgresql://host/db?user=u&password=@@&ssl=true", "postgres://u:@@@host:5432/db",
	"jdbc:oracle:thin:scott/@@@host:1521:db", "jdbc:sqlserver://host;password={@@};x=1", "-Da=1 -Djavax.net.ssl.keyStorePassword=@@ -Db=2",
	`-Ddb.password="@@" -Db=2`, `"-Ddb.password=@@"`, "--password @@ --user u", `{"password": "@@"}`, `{\"SPARK_EGO_PASSWD\":\"@@\"}`,
	"password: @@", "password = @@", "Authorization: Bearer @@", "https://lake/c?sv=1&sig=@@",
	`org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="@@";`,
	"-----BEGIN RSA PRIVATE KEY-----@@-----END RSA PRIVATE KEY-----",
}

func TestSecretsInsideValuesAreFoundAndRedacted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z][0-9][A-Za-z0-9+_.!~-]{6,20}`).Draw(t, "secret")
		for _, template := range secretTemplates {
			text := strings.Replace(template, "@@", secret, 1)
			if got, expected := RedactSecrets(text), strings.Replace(template, "@@", redacted, 1); !IsSecret("spark.x", text) || got != expected {
				t.Fatalf("got %q, expected %q", got, expected)
			}
		}
	})
}

func TestOrdinaryValuesAreNotSecret(t *testing.T) {
	for _, text := range []string{
		"hdfs://user@host:8020/path", "abfss://container@lake.dfs.core.windows.net/x", "http://host:8080/a@b", "spark://a:7077,b:7077",
		"org.apache.spark:spark-token-provider-kafka-0-10_2.12:3.0.1", "-Dpassword.file=/etc/p", "-Ddb.password=${env:DB_PASSWORD}",
		"-Ddb.password=$DB_PASSWORD", "-Duse.token=true", "Invalid token: expired", "Basic authentication failed", "(?i)secret|password|token",
		"http://secret-host:8080", "-Ddb.password= -Db=2", "=", ":", " ",
	} {
		if IsSecret("spark.x", text) || RedactSecrets(text) != text {
			t.Errorf("%q became %q", text, RedactSecrets(text))
		}
	}
}

func TestASecretInPlainSettingsIsAnError(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf("spark.hadoop.db.url=postgres://u:p@h/db")), Error, "spark.hadoop.db.url", "contains a password", "secret_spark_conf_wo")
	assertOneProblem(t, CheckConf(Conf{Settings: parseSettings(sharedSecret + "=x"), Standalone: true}), Error, sharedSecret, "out of Terraform")
}

func FuzzRedact(f *testing.F) {
	for _, template := range secretTemplates {
		f.Add(template)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if changed := RedactSecrets(text) != text; changed != IsSecret("spark.x", text) && !strings.Contains(text, redacted) {
			t.Errorf("Redact and IsSecret disagree")
		}
	})
}

// The time for each byte should not grow with the length, whatever the text repeats.
func BenchmarkRedact(b *testing.B) {
	for _, pattern := range []string{"a=b ", "://", "password=${", "token: "} {
		for name, size := range map[string]int{"16KiB": 16 << 10, "1MiB": 1 << 20} {
			text := strings.Repeat(pattern, size/len(pattern)) + "}"
			b.Run(pattern+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					RedactSecrets(text)
				}
			})
		}
	}
}

func TestBooleansAndExpandedReferencesAreNotSecrets(t *testing.T) {
	for entry, expected := range map[string]bool{
		"spark.hadoop.hadoop.security.token.service.use_ip=false": false,
		"spark.hadoop.fs.s3a.secret.key=${env:AWS_SECRET_KEY}":    false,
		"spark.hadoop.fs.s3a.secret.key=${env.AWS_SECRET_KEY}":    false,
		"additionalEnv_DB_PASSWORD=$DB2_PASSWORD":                 false,
		"additionalEnv_DB_PASSWORD=$(cat /etc/db/password)":       false,
		"additionalEnv_DB_PASSWORD=$(echo hunter2)":               true,
		"additionalEnv_DB_PASSWORD=${DB_PASSWORD:-hunter2}":       true,
		"additionalEnv_DB_PASSWORD=${PREFIX}hunter2":              true,
		"additionalEnv_DB_PASSWORD=$ECRET1":                       true,
		"spark.ssl.keyPassword=$ECRET_1":                          true,
		"spark.ssl.keyPassword=$(cat /etc/db/password)":           true,
		"additionalEnv_DB_PASSWORD=12345":                         true,
	} {
		t.Run(entry, func(t *testing.T) {
			if actual := containsError(CheckConf(buildConf(entry))); actual != expected {
				t.Errorf("rejected = %v, expected %v", actual, expected)
			}
		})
	}
}

func TestLiteralVariableContainsNoReference(t *testing.T) {
	for value, expected := range map[string]bool{"$ECRET": true, "${ECRET}": true, "false": false} {
		t.Run(value, func(t *testing.T) {
			if actual := containsError(CheckVariables(buildConf("DB_PASSWORD="+value), Group{})); actual != expected {
				t.Errorf("rejected = %v, expected %v", actual, expected)
			}
		})
	}
}
