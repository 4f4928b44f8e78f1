package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// guard decides who is answered. Besides strangers on the network, it keeps out web pages that are open on
// this machine: their requests carry a foreign Origin or, after DNS rebinding, a foreign Host.
type guard struct {
	keyHash []byte   // nil without a key
	named   []string // by the operator
	own     []string // this machine's
}

func newGuard(key string, hosts []string) *guard {
	g := &guard{own: []string{"localhost"}}
	for _, host := range hosts {
		g.named = append(g.named, hostname(host))
	}
	if key != "" {
		hash := sha256.Sum256([]byte(key))
		g.keyHash = hash[:]
		if name, err := os.Hostname(); err == nil {
			g.own = append(g.own, hostname(name), hostname(name)+".local")
		}
	}
	return g
}

func (g *guard) check(r *http.Request, public bool) error {
	// A peer without an IP address came through a Unix socket.
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); g.keyHash == nil && err == nil && !peer.Addr().IsLoopback() {
		return fail(http.StatusForbidden, "foreign_client", "without an API key, this server answers only its own machine")
	}
	if !g.knowsHost(hostname(r.Host)) {
		return fail(http.StatusForbidden, "foreign_host", "the Host header is not a name of this server; its operator can add one with --allow-host")
	}
	if origin := r.Header.Get("Origin"); origin != "" && !g.knowsOrigin(origin, r.Host) {
		return fail(http.StatusForbidden, "foreign_origin", "requests from other sites' pages are refused")
	}
	if g.keyHash != nil && !public && !g.knowsKey(r.Header.Get("Authorization")) {
		return fail(http.StatusUnauthorized, "invalid_api_key", "the API key is missing or wrong; send it as Authorization: Bearer KEY")
	}
	return nil
}

func (g *guard) knowsHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (g.keyHash != nil || address.IsLoopback()) {
		return true
	}
	return slices.Contains(g.own, host) || slices.Contains(g.named, host)
}

// knowsOrigin accepts the server's own pages, also behind a proxy that rewrites Host.
func (g *guard) knowsOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Host != "" && (strings.EqualFold(u.Host, host) || u.Port() == "" && slices.Contains(g.named, hostname(u.Host)))
}

func (g *guard) knowsKey(authorization string) bool {
	scheme, key, _ := strings.Cut(authorization, " ")
	hash := sha256.Sum256([]byte(strings.TrimSpace(key)))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(hash[:], g.keyHash) == 1
}

func hostname(hostAndPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), "."))
}
