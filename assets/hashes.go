package assets

// The SHA-256 of each embedded file, so that a warm start need not read it. A test checks them.
const (
	adapterHash     = "051bc2a3ba6d2acd47953709043036c6c2b4f09a34845cf4fbf529c7e9edffe7"
	calibrationHash = "9bbcbf73561f6bc5d0a17ea6a2081feed2d1304e87602d8c502d9a5c4bd85576"
)
