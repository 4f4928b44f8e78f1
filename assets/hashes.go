package assets

// The SHA-256 of each embedded file, so that a warm start need not read it. A test checks them.
const (
	adapterHash     = "bcc9056fb984629785039114eec4df0ea2bb986cfd4396ea43dcc427d7a5fb25"
	calibrationHash = "62dfd59fc12e871f9f897fe4ef7eefc7f8fdb8a9cfcc6e7cf9a9dd5ef17409d4"
)
