package assets

// The SHA-256 of each embedded file, so that a warm start need not read it. A test checks them.
const (
	adapterHash     = "0333148d7c55d782e72c09aa245174e143910835ec04101737d49a91a6421e81"
	calibrationHash = "62dfd59fc12e871f9f897fe4ef7eefc7f8fdb8a9cfcc6e7cf9a9dd5ef17409d4"
)
