package conductor

import "terraform-provider-spectrumconductor/internal/redact"

const (
	// maxErrorBodyBytes is how much of an error response is searched for secrets. maxMessageRunes of it are printed.
	maxErrorBodyBytes = 64 << 10
	maxMessageRunes   = 400
)

// RegisterSecrets removes secrets from every later error, in their escaped forms too.
func (c *Client) RegisterSecrets(secrets ...string) { c.redactor.AddSecrets(secrets...) }

// sanitizeMessage returns text from the server as one line of bounded length that contains no secret.
func (c *Client) sanitizeMessage(text string) string {
	text = c.redactor.Redact(text)
	if c.config.Redact != nil {
		text = c.config.Redact(text)
	}
	return redact.FormatSingleLine(text, maxMessageRunes)
}
