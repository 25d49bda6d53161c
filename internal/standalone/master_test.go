package standalone_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

func TestMasterUIOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/json/":
			fmt.Fprint(response, `{"url": "spark://spark1:7077", "status": "ALIVE"}`)
		case "/proxy/json/":
			response.WriteHeader(http.StatusBadGateway)
		default:
			http.Redirect(response, request, "/json/", http.StatusFound)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for name, test := range map[string]struct {
		path, certificate, expectedError string
		isRunning                        bool
	}{
		"trusted":              {certificate: "\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n"), isRunning: true},
		"untrusted":            {expectedError: "Set restart.ca_certificate"},
		"stopped_behind_proxy": {path: "/proxy", certificate: certificate},
		"login_redirect":       {path: "/login", certificate: certificate, expectedError: "HTTP status 302"},
	} {
		t.Run(name, func(t *testing.T) {
			master, err := standalone.NewMasterUI(server.URL+test.path, test.certificate, sshtest.LoopbackNetwork{}.Dial)
			if err != nil {
				t.Fatal(err)
			}
			status, err := master.ReadStatus(t.Context())
			if (err == nil) != (test.expectedError == "") || !strings.Contains(fmt.Sprint(err), test.expectedError) {
				t.Errorf("error = %v, expected %q", err, test.expectedError)
			}
			assertEqual(t, "running", status.IsRunning, test.isRunning)
		})
	}
}

func TestParseMasterURL(t *testing.T) {
	for text, expected := range map[string]string{
		"spark1:8081\n": "http://spark1:8081", "HTTPS://spark1/ui/json/": "https://spark1/ui",
		"spark://spark1:7077": "", "http://user:secret@spark1": "", "": "",
	} {
		parsed, err := standalone.ParseMasterURL(text)
		if (err != nil) != (expected == "") || (err == nil && parsed.String() != expected) {
			t.Errorf("ParseMasterURL(%q) = %v, %v, expected %q", text, parsed, err, expected)
		}
	}
}
