package spark

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEqualValuesComparesParsedValues(t *testing.T) {
	for _, c := range []struct {
		key          string
		equalValues  []string
		unequalValue string
	}{
		{ExecutorMemory, []string{"2g", "2048m", " 2GB\n", "2147483648"}, "2048"},
		{driverMemory, []string{"4gb", "4g", "4096M"}, "4.0g"},
		{"spark.executor.memoryOverhead", []string{"1g", "1024"}, "1024k"},
		{"spark.sql.autoBroadcastJoinThreshold", []string{"10485760", "10MB", "10240k"}, "-10m"},
		{networkTimeout, []string{"2min", "120s", "120", "120000ms"}, "120001ms"},
		{heartbeatInterval, []string{"10s", "10000"}, "10"},
		{"spark.rpc.askTimeout", []string{"9999999d", "239999976h"}, "9999998d"},
		{"spark.shuffle.compress", []string{"true", "True", "TRUE "}, "1"},
		{executorCores, []string{"5", "+5", "05", "\uff15"}, "5.0"},
		{memoryFraction, []string{"0.6", ".60", "6e-1", "0.6f"}, "0.61"},
		{"spark.scheduler.mode", []string{"FAIR", "fair"}, "FIFO"},
		{"spark.sql.parquet.compression.codec", []string{"gzip", "GZIP"}, "zstd"},
		{"spark.io.compression.codec", []string{"zstd", "ZSTD"}, "lz4"},
		{"spark.submit.deployMode", []string{"client"}, "CLIENT"},
		{"spark.jars", []string{"a.jar,b.jar", "a.jar, b.jar,"}, "b.jar,a.jar"},
		{"spark.app.name", []string{"true"}, "True"},
		{"spark.hadoop.some.switch", []string{"true", "True"}, "false"},
		{"spark.hadoop.some.size", []string{"2g"}, "2048m"},
		{"spark.executorEnv.FLAG", []string{"true"}, "True"},
		{"additionalEnv_FLAG", []string{"true"}, "True"},
		{SharedContextMaxJobs, []string{"100", "0100"}, "1000"},
		{"SPARK_EGO_ENABLE_PREEMPTION", []string{"false", "False"}, "true"},
		{"SPARK_EGO_AUTOSCALE_GPU_SLOTS_PER_TASK", []string{"1,2", "1, 02"}, "1"},
		{"spark.files", []string{"", " "}, ","},
	} {
		for _, a := range c.equalValues {
			for _, b := range c.equalValues {
				if !EqualValues(c.key, a, b) {
					t.Errorf("%s: %q differs from %q", c.key, a, b)
				}
			}
			if EqualValues(c.key, a, c.unequalValue) || EqualValues(c.key, c.unequalValue, a) {
				t.Errorf("%s: %q equals %q", c.key, a, c.unequalValue)
			}
		}
	}
}

func TestSizesAreEqualExactlyWhenTheirBytesAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, step := rapid.Int64Range(0, 1<<20).Draw(t, "count"), rapid.IntRange(0, 3).Draw(t, "unit")
		offset := rapid.Int64Range(0, 1).Draw(t, "offset")
		a, b := fmt.Sprintf("%d%c", count, "KMGT"[step]), fmt.Sprintf("%d%c", count*1024+offset, "bkmg"[step])
		if EqualValues(ExecutorMemory, a, b) != (offset == 0) {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func TestIsDefaultCoversEveryVersionAndIBM(t *testing.T) {
	for entry, expected := range map[string]bool{
		"spark.executor.memory=1024m": true, "spark.executor.memory=2g": false, "spark.network.timeout=2min": true,
		"spark.memory.fraction=0.75": true, "spark.memory.fraction=.6": true, "spark.sql.adaptive.enabled=True": true,
		"spark.sql.adaptive.enabled=false": true, SharedContextPoolSize + "=5": true, SharedContextPoolSize + "=6": false,
		"spark.unknown=1": false, "spark.executor.instances=": false,
	} {
		if key, value, _ := strings.Cut(entry, "="); IsDefault(key, value) != expected {
			t.Errorf("%s: expected %v", entry, expected)
		}
	}
}

func TestNormalizeValueChangesOnlyRejectedSpellings(t *testing.T) {
	for entry, expected := range map[string]string{
		"spark.executor.memory= 2GB\r\n": "2GB", "spark.shuffle.compress=True": "True", "SPARK_EGO_IMPERSONATION=True": "true",
		"spark.executor.cores=\u0665": "5", "spark.app.name= a  b ": "a  b", "SPARK_DAEMON_MEMORY=2gb": "2g",
	} {
		if key, value, _ := strings.Cut(entry, "="); NormalizeValue(key, value) != expected {
			t.Errorf("%s: got %q, expected %q", entry, NormalizeValue(key, value), expected)
		}
	}
}

func FuzzSetting(f *testing.F) {
	for _, entry := range []string{
		driverMemory + "=4GB", networkTimeout + "=-1.5min", memoryFraction + "=0x1p-1d", executorCores + "=\uff15", "spark.jars=a, b",
		"spark.driver.maxResultSize=- 1p", "spark.serializer=kryo", executorOptions + "=-Xms2g -Dspark.", "spark.executor.memroy=1", "X=$(a)",
	} {
		key, value, _ := strings.Cut(entry, "=")
		f.Add(key, value)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		sent := NormalizeValue(key, value)
		if NormalizeValue(key, sent) != sent {
			t.Errorf("a second pass changes %q", sent)
		}
		problems := checkAll(Conf{Settings: map[string]string{key: value}}, buildGroup("3.0.1"))
		if len(problems) == 0 {
			assertNoProblems(t, checkAll(Conf{Settings: map[string]string{key: sent}}, buildGroup("3.0.1")))
			if !EqualValues(key, value, sent) || !EqualValues(key, sent, value) {
				t.Errorf("%q is sent as %q, which differs", value, sent)
			}
		}
		for _, problem := range problems {
			if problem.Key != key || problem.Summary == "" || !strings.HasSuffix(problem.Detail, ".") {
				t.Errorf("%+v", problem)
			}
		}
	})
}

func BenchmarkPerSetting(b *testing.B) {
	for name, call := range map[string]func(){
		"Equal, identical": func() { EqualValues(ExecutorMemory, "2g", "2g") },
		"Equal, respelt":   func() { EqualValues(ExecutorMemory, "2g", "2048m") },
		"Normalize":        func() { NormalizeValue(networkTimeout, "120s") },
		"IsSecret":         func() { IsSecret(executorOptions, "-XX:+UseG1GC -Dlog.dir=/var/log") },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call()
			}
		})
	}
}
