package spark

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIsPublicRequiresACatalogueTypeAndAConformingValue(t *testing.T) {
	for entry, expected := range map[string]bool{
		"spark.executor.memory=2g":                       true,
		"spark.executor.memory=15m":                      true,
		"spark.network.timeout= 2min ":                   true,
		"spark.rpc.message.maxSize=4096":                 true,
		"spark.shuffle.compress=True":                    true,
		"spark.scheduler.mode=fair":                      true,
		"spark.serializer=" + kryoSerializer:             true,
		"spark.io.compression.codec=zstd":                true,
		"SPARK_EGO_AUTOSCALE_GPU_SLOTS_PER_TASK=1,2":     true,
		"SPARK_EGO_APP_SCHEDULE_POLICY=fifo":             true,
		"JAVA_HOME=/usr/lib/jvm/jre-1.8.0":               true,
		"spark.local.dir=/scratch/a,/scratch/b":          true,
		"spark.eventLog.dir=hdfs://namenode:8020/logs":   true,
		"SPARK_MASTER_HOST=head.example.com":             true,
		"spark.executor.memory=hunter2":                  false,
		"spark.executor.memory=5.55g":                    false,
		"spark.serializer=a.b/c+d":                       false,
		"spark.eventLog.dir=s3a://user@bucket/logs":      false,
		"spark.eventLog.dir=/logs?key=hunter2":           false,
		"spark.jars=/a.jar,https://host/hunter2/b.jar":   false,
		"JAVA_HOME=--password hunter2":                   false,
		"spark.executor.extraJavaOptions=-XX:+UseG1GC":   false,
		"spark.master=spark://head:7077":                 false,
		"spark.app.name=nightly":                         false,
		"spark.executorEnv.AZURE_STORAGE_KEY=c2VjcmV0":   false,
		"spark.hadoop.fs.s3a.connection.maximum=96":      false,
		"additionalEnv_DB2_PW=12345":                     false,
		"spark.authenticate.secret=true":                 false,
		"spark.ssl.keyStorePassword=${env:STORE_SECRET}": false,
	} {
		t.Run(entry, func(t *testing.T) {
			key, value, _ := strings.Cut(entry, "=")
			if actual := IsPublic(key, value); actual != expected {
				t.Errorf("IsPublic = %v, expected %v", actual, expected)
			}
		})
	}
}

func TestCredentialsInURLsAreNotPublicUnderAnyKnownKey(t *testing.T) {
	keys := listKnownKeys()
	rapid.Check(t, func(t *rapid.T) {
		credential := rapid.StringMatching(`[A-Za-z0-9]{8,20}`).Draw(t, "credential")
		template := rapid.SampledFrom([]string{"https://host/hooks/%", "hdfs://%@host/a", "/a?key=%", "-Dpw=%"}).Draw(t, "template")
		value := strings.Replace(template, "%", credential, 1)
		for _, key := range keys {
			if IsPublic(key, value) {
				t.Fatalf("%s = %q is public", key, value)
			}
		}
	})
}
