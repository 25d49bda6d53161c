package simulator

import (
	"fmt"
	"net/http"
)

const (
	sessionCookie = "platform.session"
	// SessionMarker is the prefix of every cookie and CSRF token, so that a test can search for leaks.
	SessionMarker = "simulated-session-"
)

var (
	unauthorizedResponse = newErrorResponse(http.StatusUnauthorized, "Authentication failed.")
	forbiddenResponse    = newErrorResponse(http.StatusForbidden, "The user does not have permission for this operation.")
)

type session struct {
	user, csrfToken string
}

func (s *Simulator) handleLogon(r apiRequest) response {
	user := getBasicUser(r.Request)
	if r.Header.Get("Authorization") == "PlatformToken token="+Token {
		user = Username
	}
	if user == "" {
		return newErrorResponse(http.StatusUnauthorized, "The credential is not valid.")
	}
	s.logonCount++
	cookie := fmt.Sprint(SessionMarker, "cookie-", s.logonCount)
	csrfToken := fmt.Sprint(SessionMarker, "csrf+/", s.logonCount)
	s.sessions[cookie] = session{user: user, csrfToken: csrfToken}
	result := newJSONResponse(http.StatusOK, map[string]string{"csrftoken": csrfToken})
	result.header.Set("Set-Cookie", sessionCookie+"="+cookie+"; Path=/")
	return result
}

// getBasicUser returns the user whose password the request contains, or "".
func getBasicUser(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	if password != Password || (user != Username && user != Viewer) {
		return ""
	}
	return user
}

// authenticateRequest returns the user, or "" and the error response. A request contains a password or a session, never both.
func (s *Simulator) authenticateRequest(r *http.Request) (user string, rejection response) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return getBasicUser(r), unauthorizedResponse
	}
	current, exists := s.sessions[cookie.Value]
	if !exists {
		return "", s.newExpiredSessionResponse()
	}
	csrfToken := r.URL.Query().Get("csrftoken")
	isTokenValid := csrfToken == current.csrfToken || (csrfToken == "" && r.Method == http.MethodGet)
	if !isTokenValid || r.Header.Get("Authorization") != "" {
		return "", unauthorizedResponse
	}
	return current.user, response{}
}

func (s *Simulator) newExpiredSessionResponse() response {
	const signInPage = "<!DOCTYPE html><html><body>Sign in</body></html>"
	switch dialect := s.options.Dialect; {
	case dialect.HasVariant(Expiry403):
		return forbiddenResponse
	case dialect.HasVariant(Expiry302):
		result := newTextResponse(http.StatusFound, "text/html", "")
		result.header.Set("Location", "/platform/login")
		return result
	case dialect.HasVariant(ExpirySignInPage):
		return newTextResponse(http.StatusOK, "text/html", signInPage)
	}
	return unauthorizedResponse
}
