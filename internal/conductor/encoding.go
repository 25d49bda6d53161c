package conductor

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
)

// executeJSONRequest is executeRequest with body as JSON. The JSON is ASCII, so the server's default charset cannot alter it.
func (c *Client) executeJSONRequest[T any](ctx context.Context, r request, body T) error {
	encoded, err := json.Marshal(body, json.Deterministic(true))
	if err != nil {
		return fmt.Errorf("encoding the request: %w", err)
	}
	r.contentType = "application/json"
	r.body = make([]byte, 0, len(encoded))
	for _, character := range string(encoded) {
		if character < utf8.RuneSelf {
			r.body = append(r.body, byte(character))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, character) {
			r.body = fmt.Appendf(r.body, `\u%04x`, unit)
		}
	}
	return c.executeRequest(ctx, r)
}

// convertToUTF8 decodes body from the charset that header declares. It returns body unchanged if that is absent or unknown.
func convertToUTF8(header http.Header, body []byte) ([]byte, error) {
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	charset := parameters["charset"]
	encoding, _ := ianaindex.IANA.Encoding(charset)
	if encoding == nil || strings.EqualFold(charset, "UTF-8") {
		return body, nil
	}
	return encoding.NewDecoder().Bytes(body)
}
