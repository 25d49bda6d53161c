// Command catalogue regenerates the catalogue files of package spark from real Spark and its JVMs.
// Run it from the repository's root. Arguments select files by name; the default is all of them.
package main

import (
	"context"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"terraform-provider-spectrumconductor/internal/realspark"
)

var generators = map[string]func(context.Context) (string, error){
	"spark.tsv":      realspark.BuildCatalogue,
	"jvm_flags.tsv":  realspark.BuildJVMFlagCatalogue,
	"time_zones.tsv": realspark.BuildTimeZoneCatalogue,
}

func main() {
	log.SetFlags(0)
	allFileNames := slices.Sorted(maps.Keys(generators))
	fileNames := os.Args[1:]
	if len(fileNames) == 0 {
		fileNames = allFileNames
	}
	for _, fileName := range fileNames {
		generate, isKnown := generators[fileName]
		if !isKnown {
			log.Fatalf("unknown file %q: expected one of %q", fileName, allFileNames)
		}
		text, err := generate(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join("internal/spark/catalogue", fileName), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
