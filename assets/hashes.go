package assets

// The SHA-256 of each embedded file, so that a warm start need not read it. A test checks them.
const (
	adapterHash     = "4dd35101c9bfdf8dc6682710956390c2771b038d658479b2a642b94fb4c0bb38"
	calibrationHash = "62dfd59fc12e871f9f897fe4ef7eefc7f8fdb8a9cfcc6e7cf9a9dd5ef17409d4"
)
