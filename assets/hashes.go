package assets

// The SHA-256 of each embedded file, so that a warm start need not read it. A test checks them.
const (
	adapterHash     = "051bc2a3ba6d2acd47953709043036c6c2b4f09a34845cf4fbf529c7e9edffe7"
	calibrationHash = "62dfd59fc12e871f9f897fe4ef7eefc7f8fdb8a9cfcc6e7cf9a9dd5ef17409d4"
)
