package host_test

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
)

func TestMain(m *testing.M) { acctest.RunMain(m) }
