// Terraform provider for Spark instance groups on IBM Spectrum Conductor.
package main

import (
	"flag"
	"fmt"
	"log"

	"terraform-provider-spectrumconductor/internal/provider"
)

// Release builds set both with -ldflags -X.
var (
	version = "dev"
	address = "terraform.local/local/spectrumconductor"
)

func main() {
	attach := flag.Bool("debug", false, "wait for Terraform to attach, for use with a debugger")
	showVersion := flag.Bool("version", false, "print the source address and the version, then exit")
	flag.Parse()
	if *showVersion {
		fmt.Println(address, version)
		return
	}

	if err := provider.Serve(address, version, *attach); err != nil {
		log.Fatal(err)
	}
}
