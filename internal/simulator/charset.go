package simulator

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// decodeRequestBody reads a JSON body as a servlet container does under CharsetLatin1: as ISO-8859-1, unless it declares a charset.
func (d Dialect) decodeRequestBody(r *http.Request, body []byte) []byte {
	if !d.HasVariant(CharsetLatin1) || r.Header.Get("Content-Type") != "application/json" {
		return body
	}
	decoded, _ := charmap.ISO8859_1.NewDecoder().Bytes(body) // every byte is valid
	return decoded
}

// encodeResponse converts result to ISO-8859-1 under CharsetLatin1, with a JSON escape for each other character.
func (d Dialect) encodeResponse(result response) response {
	if !d.HasVariant(CharsetLatin1) || len(result.body) == 0 {
		return result
	}
	body := make([]byte, 0, len(result.body))
	for _, r := range string(result.body) {
		if r <= unicode.MaxLatin1 {
			body = append(body, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			body = fmt.Appendf(body, `\u%04x`, unit)
		}
	}
	mediaType, _, _ := strings.Cut(result.header.Get("Content-Type"), ";")
	result.body = body
	result.header = result.header.Clone()
	result.header.Set("Content-Type", mediaType+"; charset=ISO-8859-1")
	return result
}
