//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	// sampleLogPattern matches a real log with two jobs: the first builds a cached RDD, and the second reads it.
	sampleLogPattern = "internal/eventlog/testdata/3.5.5/strings/*.zstd"
	tasksPerJob      = 200
	// classpathEntryCount restores the environment event, which the sample omits, to its real length of about 80 KB.
	classpathEntryCount = 1000
)

var (
	variableFieldPattern = regexp.MustCompile(`"(Job ID|Stage IDs?|Task ID|Index|Partition ID|Number of Tasks|Number of Partitions|` +
		`Timestamp|Launch Time|Finish Time|Update|Value|Executor [A-Za-z ]*Time)":\[?(\d+)`)
	applicationIDPattern = regexp.MustCompile(`local-\d+`)
)

// eventTemplate is one line, split at the numbers that vary between its copies.
type eventTemplate struct {
	literals   []string
	fieldNames []string
}

func parseEventTemplate(line string) eventTemplate {
	var template eventTemplate
	startIndex := 0
	for _, match := range variableFieldPattern.FindAllStringSubmatchIndex(line, -1) {
		template.literals = append(template.literals, line[startIndex:match[4]])
		template.fieldNames = append(template.fieldNames, line[match[2]:match[3]])
		startIndex = match[5]
	}
	template.literals = append(template.literals, line[startIndex:])
	return template
}

// logGenerator writes valid logs of any size by repeating the second job of the sample, with new IDs and random metrics.
type logGenerator struct {
	header string
	// jobs contains the events of the sample's two jobs, by event type.
	jobs   []map[string]eventTemplate
	footer string
	random *rand.Rand
}

func newLogGenerator() *logGenerator {
	paths := requireValue(filepath.Glob(sampleLogPattern))
	if len(paths) != 1 {
		abortOnError(fmt.Errorf("%s matches %d files; run the benchmark from the repository's root", sampleLogPattern, len(paths)))
	}
	decoder := requireValue(zstd.NewReader(nil))
	defer decoder.Close()
	sample := string(requireValue(decoder.DecodeAll(requireValue(os.ReadFile(paths[0])), nil)))

	var classpath []string
	for index := range classpathEntryCount {
		classpath = append(classpath, fmt.Sprintf(`"/opt/spark/jars/org.example.library-%d.%d.jar":"System Classpath"`, index, rand.Int64()))
	}
	sample = strings.Replace(sample, `"Spark Properties":`,
		`"System Properties":{},"Classpath Entries":{`+strings.Join(classpath, ",")+`},"Spark Properties":`, 1)

	generator := &logGenerator{random: rand.New(rand.NewPCG(1, 1))}
	for line := range strings.Lines(sample) {
		eventType, _, _ := strings.Cut(strings.TrimPrefix(line, `{"Event":"SparkListener`), `"`)
		if eventType == "JobStart" {
			generator.jobs = append(generator.jobs, map[string]eventTemplate{})
		}
		switch {
		case len(generator.jobs) == 0:
			generator.header += line
		case eventType == "ApplicationEnd":
			generator.footer = line
		default:
			generator.jobs[len(generator.jobs)-1][eventType] = parseEventTemplate(line)
		}
	}
	return generator
}

// writeLog writes two jobs of taskCount tasks, and further jobs until the log has minBytes. It returns the log's size.
func (g *logGenerator) writeLog(directory, applicationID string, taskCount int, minBytes int64) (sizeBytes int64) {
	abortOnError(os.MkdirAll(directory, 0o755))
	file := requireValue(os.Create(filepath.Join(directory, applicationID)))
	writer := bufio.NewWriterSize(file, 1<<20)
	writeText := func(text string) { sizeBytes += int64(requireValue(writer.WriteString(text))) }
	writeText(applicationIDPattern.ReplaceAllString(g.header, applicationID))

	for jobID := 0; jobID < 2 || sizeBytes < minBytes; jobID++ {
		writeEvent := func(eventType string, taskIndex int) {
			template := g.jobs[min(jobID, 1)][eventType]
			for index, name := range template.fieldNames {
				writeText(template.literals[index])
				writeText(strconv.Itoa(g.generateValue(name, jobID, taskIndex, taskCount)))
			}
			writeText(template.literals[len(template.fieldNames)])
		}
		writeEvent("JobStart", 0)
		writeEvent("StageSubmitted", 0)
		for taskIndex := range taskCount {
			writeEvent("TaskStart", taskIndex)
			writeEvent("TaskEnd", taskIndex)
		}
		writeEvent("StageCompleted", 0)
		writeEvent("JobEnd", 0)
	}
	writeText(g.footer)
	abortOnError(writer.Flush())
	abortOnError(file.Close())
	return sizeBytes
}

func (g *logGenerator) generateValue(fieldName string, jobID, taskIndex, taskCount int) int {
	const startTime = 1_800_000_000_000
	taskID := jobID*taskCount + taskIndex
	switch {
	case slices.Contains([]string{"Job ID", "Stage ID", "Stage IDs"}, fieldName):
		return jobID
	case fieldName == "Task ID":
		return taskID
	case fieldName == "Index" || fieldName == "Partition ID":
		return taskIndex
	case strings.HasPrefix(fieldName, "Number of"):
		return taskCount
	case slices.Contains([]string{"Timestamp", "Launch Time", "Finish Time"}, fieldName):
		return startTime + 10*taskID
	default:
		return g.random.IntN(1_000_000)
	}
}
