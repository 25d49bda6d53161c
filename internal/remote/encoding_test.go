package remote_test

import (
	"bytes"
	"testing"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

var encodings = []remote.Encoding{remote.IBM1047, remote.IBM037, remote.IBM1140, remote.Latin1, remote.UTF8}

func TestEncode(t *testing.T) {
	for _, test := range []struct {
		encoding       remote.Encoding
		text, expected string
	}{
		{remote.IBM1047, "A=1\n", "\xC1\x7E\xF1\x15"},
		{remote.IBM1047, "[]^", "\xAD\xBD\x5F"},
		{remote.IBM037, "[]^\n", "\xBA\xBB\xB0\x15"},
		{remote.IBM1140, "€", "\x9F"},
		{remote.Latin1, "é%\n", "\xE9%\n"},
	} {
		content, err := test.encoding.Encode(test.text)
		assertNoError(t, err)
		assertEqual(t, string(test.encoding), string(content), test.expected)
	}
	_, err := remote.IBM1047.Encode("€")
	assertErrorContains(t, err, "IBM-1047 cannot represent")
}

func TestDecodeRejectsAnotherEncoding(t *testing.T) {
	const text = "spark.executor.memory 2g\n"
	for name, test := range map[string]struct {
		encoding remote.Encoding
		content  string
	}{
		"ascii_as_ebcdic":  {remote.IBM1047, text},
		"ebcdic_as_latin1": {remote.Latin1, sshtest.EncodeEBCDIC(text)},
		"ebcdic_as_utf8":   {remote.UTF8, sshtest.EncodeEBCDIC(text)},
		"newline_0x25":     {remote.IBM1047, "\xC1\x25"},
		"utf16":            {remote.UTF8, "a\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := test.encoding.Decode([]byte(test.content))
			assertErrorContains(t, err, "line 1")
		})
	}
}

func TestParseEncoding(t *testing.T) {
	for name, expected := range map[string]remote.Encoding{"ibm1047\n": remote.IBM1047, "iso-8859-1": remote.Latin1, "1208": remote.UTF8, "IBM-273": ""} {
		encoding, err := remote.ParseEncoding(name)
		assertEqual(t, name, encoding, expected)
		assertEqual(t, name+" is rejected", err != nil, expected == "")
	}
}

func FuzzEncodeInvertsDecode(f *testing.F) {
	for code := range 256 {
		f.Add([]byte{byte(code)})
	}
	f.Add([]byte("\ufeffé\r\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, encoding := range encodings {
			text, err := encoding.Decode(content)
			if err != nil {
				continue
			}
			encoded, err := encoding.Encode(text)
			if err != nil || !bytes.Equal(encoded, content) {
				t.Errorf("%s: %x became %x, %v", encoding, content, encoded, err)
			}
		}
	})
}

// The expected values are the output of GNU cksum.
func TestComputeChecksum(t *testing.T) {
	for content, expected := range map[string]remote.Checksum{
		"": "4294967295 0", "123456789": "930766865 9", string(make([]byte, 70000)): "1774371287 70000",
	} {
		assertEqual(t, "checksum", remote.ComputeChecksum([]byte(content)), expected)
	}
}
